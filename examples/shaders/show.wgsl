// Stretches a texture over the viewport.

@group(0) @binding(0) var picture: texture_2d<f32>;
@group(0) @binding(1) var filtering: sampler;

@fragment
fn show(@location(0) uv: vec2f) -> @location(0) vec4f {
    return vec4f(textureSample(picture, filtering, uv).rgb, 1.0);
}
