// Much arithmetic on per-draw uniforms, in either stage. All of it is exact, in 256ths.
struct Uniforms {
    // The corner in pixels, the scale, and a pixel in clip space.
    place: vec4<f32>,
    mixer: mat4x4<f32>,
    // A light in each column.
    near: mat4x4<f32>,
    far: mat4x4<f32>,
}

var<immediate> uniforms: Uniforms;
override shade = 0.0;

struct Vertex { @location(0) point: vec2<f32>, @location(1) texel: vec2<f32> }

struct Varyings {
    @builtin(position) position: vec4<f32>,
    @location(0) color: vec4<f32>,
}

fn stir(seed: vec2<f32>, rounds: i32) -> vec4<f32> {
    var value = vec4<f32>(seed, shade, 1.0) / 256.0;
    for (var turn = 0; turn < rounds; turn++) {
        for (var light = 0; light < 4; light++) {
            value = fract(uniforms.mixer * value + uniforms.near[light]);
            value = fract(uniforms.mixer * value + uniforms.far[light]);
        }
    }
    return value * 256.0;
}

fn place(point: vec2<f32>, color: vec4<f32>) -> Varyings {
    let position = (uniforms.place.xy + point * uniforms.place.z) * uniforms.place.w - 1.0;
    var out: Varyings;
    out.position = vec4<f32>(position.x, -position.y, 0.0, 1.0);
    out.color = color;
    return out;
}

@vertex
fn busy_vertex(in: Vertex) -> Varyings {
    let value = stir(in.point - in.texel, 3);
    return place(in.point + floor(value.xy / 32.0), value);
}

@fragment
fn plain_fragment(in: Varyings) -> @location(0) vec4<f32> {
    return round(in.color) / 255.0;
}

@vertex
fn plain_vertex(in: Vertex) -> Varyings {
    return place(in.point, vec4<f32>(0.0));
}

@fragment
fn busy_fragment(in: Varyings) -> @location(0) vec4<f32> {
    return stir(floor(in.position.xy), 6) / 255.0;
}

@fragment
fn light_fragment(in: Varyings) -> @location(0) vec4<f32> {
    return stir(floor(in.position.xy), 1) / 255.0;
}
