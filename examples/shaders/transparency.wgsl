// A link is a fragment's index. Fragment 0 is never used, so 0 ends a list.
struct Heads {
    used: atomic<u32>,
    links: array<atomic<u32>>,
}

struct Fragment {
    color: u32,
    distance: f32,
    next: u32,
}
@group(0) @binding(0) var<storage, read_write> heads: Heads;
@group(0) @binding(1) var<storage, read_write> fragments: array<Fragment>;

struct Glass {
    view_projection: mat4x4f,
    model: mat4x4f,
    color: vec4f,
    eye: vec3f,
    width: u32,
}
var<immediate> glass: Glass;

struct Surface {
    @builtin(position) pixel: vec4f,
    @location(0) sight: vec3f,
    @location(1) normal: vec3f,
}

@vertex
fn place(@location(0) position: vec3f, @location(1) normal: vec3f) -> Surface {
    let world = glass.model * vec4f(position, 1.0);
    let turned = glass.model * vec4f(normal, 0.0);
    return Surface(glass.view_projection * world, world.xyz - glass.eye, turned.xyz);
}

// Without the early test, glass behind a prop would be listed before the test could drop it.
@fragment @early_depth_test(force)
fn gather(surface: Surface) {
    let sight = normalize(surface.sight);
    let normal = normalize(surface.normal);
    let rim = pow(1.0 - saturate(abs(dot(normal, sight))), 2.0);
    let glint = pow(saturate(dot(reflect(sight, normal), vec3f(-0.36, 0.8, 0.48))), 30.0);
    let color = vec4f(glass.color.rgb * (1.0 - 0.6 * rim), 0.4 + 0.5 * rim) + 0.8 * glint;

    let link = atomicAdd(&heads.used, 1u) + 1u;
    if link < arrayLength(&fragments) {
        let pixel = u32(surface.pixel.y) * glass.width + u32(surface.pixel.x);
        let next = atomicExchange(&heads.links[pixel], link);
        fragments[link] = Fragment(pack4x8unorm(color), length(surface.sight), next);
    }
}

var<immediate> width: u32;

// Each fragment is dimmed by those in front of it. That needs no sorting, and no bound on a list.
@fragment
fn blend(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let head = atomicLoad(&heads.links[u32(pixel.y) * width + u32(pixel.x)]);
    var sum = vec4f(0.0);
    for (var link = head; link != 0u; link = fragments[link].next) {
        let color = unpack4x8unorm(fragments[link].color);
        var share = color.a;
        for (var other = head; other != 0u; other = fragments[other].next) {
            let gap = fragments[link].distance - fragments[other].distance;
            if gap > 0.0 || (gap == 0.0 && other < link) {
                share *= 1.0 - unpack4x8unorm(fragments[other].color).a;
            }
        }
        sum += vec4f(color.rgb, 1.0) * share;
    }
    return sum;
}
