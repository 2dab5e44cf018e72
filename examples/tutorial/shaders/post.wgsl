@group(0) @binding(0) var picture: texture_2d<f32>;
var<immediate> exposure: f32;

@fragment
fn finish(@builtin(position) pixel: vec4f, @location(0) uv: vec2f) -> @location(0) vec4f {
    let light = textureLoad(picture, vec2i(pixel.xy), 0).rgb;
    let vignette = 1.0 - smoothstep(0.25, 0.75, distance(uv, vec2f(0.5)));
    return vec4f(1.0 - exp(-light * exposure * vignette), 1);
}
