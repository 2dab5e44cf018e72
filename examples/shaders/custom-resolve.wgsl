struct Wheel {
    angle: f32,
    aspect: f32,
}
var<immediate> wheel: Wheel;

struct Half {
    left: u32,
    zoom: u32,
    sample_count: u32,
}
var<immediate> half: Half;

@group(0) @binding(0) var average: texture_2d<f32>;
@group(0) @binding(1) var samples: texture_multisampled_2d<f32>;

@vertex
fn spoke(
    @builtin(vertex_index) corner: u32,
    @builtin(instance_index) spoke: u32,
) -> @builtin(position) vec4f {
    let angle = wheel.angle + f32(spoke) * 0.698 + f32(corner) * 0.25;
    let fit = min(vec2f(1.0 / wheel.aspect, wheel.aspect), vec2f(1.0));
    let reach = select(0.9, 0.0, corner == 0u) * fit;
    return vec4f(vec2f(cos(angle), sin(angle)) * reach, 0.0, 1.0);
}

@fragment
fn glare() -> @location(0) vec4f {
    return vec4f(60.0, 40.0, 20.0, 1.0);
}

fn tone_map(light: vec4f) -> vec4f {
    return vec4f(light.rgb / (light.rgb + 1.0), 1.0);
}

fn texel_at(pixel: vec4f) -> vec2u {
    return (vec2u(pixel.xy) - vec2u(half.left, 0u)) / half.zoom;
}

@fragment
fn map_the_average(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    return tone_map(textureLoad(average, texel_at(pixel), 0));
}

@fragment
fn average_the_mapped(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    var sum = vec4f(0.0);
    for (var index = 0u; index < half.sample_count; index++) {
        sum += tone_map(textureLoad(samples, texel_at(pixel), i32(index)));
    }
    return sum / f32(half.sample_count);
}
