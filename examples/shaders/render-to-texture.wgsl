struct Panel {
    view_projection: mat4x4f,
    model: mat4x4f,
}
var<immediate> panel: Panel;
@group(0) @binding(0) var picture: texture_2d<f32>;
@group(0) @binding(1) var filtering: sampler;

struct Surface {
    @builtin(position) pixel: vec4f,
    @location(0) uv: vec2f,
}

@vertex
fn place(@location(0) position: vec3f, @location(2) uv: vec2f) -> Surface {
    return Surface(panel.view_projection * panel.model * vec4f(position, 1.0), uv);
}

fn framed(color: vec3f, uv: vec2f) -> vec4f {
    let inside = (vec2f(0.485, 0.476) - abs(uv - 0.5)) / fwidth(uv);
    return vec4f(mix(vec3f(0.02), color, saturate(min(inside.x, inside.y))), 1.0);
}

// A target samples like an uploaded picture: v = 0 is its top.
@fragment
fn screen(surface: Surface) -> @location(0) vec4f {
    return framed(textureSample(picture, filtering, surface.uv).rgb, surface.uv);
}

// The reflection has the back buffer's size and row order, so pixel matches pixel.
@fragment
fn mirror(surface: Surface) -> @location(0) vec4f {
    let tint = vec3f(0.8, 0.9, 0.9);
    return framed(textureLoad(picture, vec2i(surface.pixel.xy), 0).rgb * tint, surface.uv);
}
