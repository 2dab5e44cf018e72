// Draws egui's meshes. egui's colours are premultiplied and sRGB-encoded, and it multiplies,
// interpolates and blends them as they are.

struct Job {
    // The target's size in points.
    screen: vec2f,
    // Whether the image's row 0 is its bottom.
    flip: u32,
    // Whether sampling the image gives linear light.
    encode: u32,
}

var<immediate> job: Job;

@group(0) @binding(0) var image: texture_2d<f32>;
@group(0) @binding(1) var filtering: sampler;
@group(0) @binding(2) var backdrop: texture_2d<f32>;

struct Corner {
    @builtin(position) position: vec4f,
    @location(0) uv: vec2f,
    @location(1) color: vec4f,
}

fn encoded(light: vec3f) -> vec3f {
    let l = saturate(light);
    return select(1.055 * pow(l, vec3f(1.0 / 2.4)) - 0.055, 12.92 * l, l <= vec3f(0.0031308));
}

fn decoded(color: vec3f) -> vec3f {
    let c = saturate(color);
    return select(pow((c + 0.055) / 1.055, vec3f(2.4)), c / 12.92, c <= vec3f(0.04045));
}

@vertex
fn place(@location(0) point: vec2f, @location(1) uv: vec2f, @location(2) color: vec4f) -> Corner {
    let clip = (point / job.screen * 2.0 - 1.0) * vec2f(1.0, -1.0);
    let v = select(uv.y, 1.0 - uv.y, job.flip != 0u);
    return Corner(vec4f(clip, 0.0, 1.0), vec2f(uv.x, v), color);
}

@fragment
fn tint(corner: Corner) -> @location(0) vec4f {
    var texel = textureSample(image, filtering, corner.uv);
    if job.encode != 0u {
        // egui premultiplies after encoding. Colour with no alpha is additive.
        let alpha = saturate(texel.a);
        let coverage = select(alpha, 1.0, alpha == 0.0);
        texel = vec4f(encoded(texel.rgb / coverage) * coverage, alpha);
    }
    return corner.color * texel;
}

// Puts a layer of meshes, in `image`, over a copy of a target that holds linear light.
@fragment
fn composite(@builtin(position) position: vec4f) -> @location(0) vec4f {
    let over = textureLoad(image, vec2i(position.xy), 0);
    if all(over == vec4f(0.0)) {
        discard;
    }
    let under = textureLoad(backdrop, vec2i(position.xy), 0);
    let through = 1.0 - over.a;
    return vec4f(decoded(over.rgb + encoded(under.rgb) * through), over.a + under.a * through);
}

@fragment
fn erase() -> @location(0) vec4f {
    return vec4f(0.0);
}
