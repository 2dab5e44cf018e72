@group(0) @binding(0) var scene: texture_2d<f32>;
@group(0) @binding(1) var taps: sampler;

@fragment
fn fragment(@location(0) uv: vec2f) -> @location(0) vec4f {
    return vec4f(textureSample(scene, taps, uv).rgb * (1.0 - distance(uv, vec2f(0.5))), 1.0);
}
