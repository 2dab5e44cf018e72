// A UI's coloured, textured quads. Each pixel is opaque or clear, so that blending is exact.
struct Screen { pixel: vec4<f32> }

@group(0) @binding(0) var image: texture_2d<f32>;
@group(0) @binding(1) var taps: sampler;
@group(1) @binding(0) var<uniform> screen: Screen;

struct Varyings {
    @builtin(position) position: vec4<f32>,
    @location(0) uv: vec2<f32>,
    @location(1) color: vec4<f32>,
}

@vertex
fn vertex(
    @location(0) point: vec2<f32>,
    @location(1) uv: vec2<f32>,
    @location(2) color: vec4<f32>,
) -> Varyings {
    return Varyings(vec4<f32>(point * screen.pixel.xy + screen.pixel.zw, 0.0, 1.0), uv, color);
}

@fragment
fn fragment(in: Varyings) -> @location(0) vec4<f32> {
    return vec4<f32>(in.color.rgb, 1.0) * step(0.25, textureSample(image, taps, in.uv).a);
}
