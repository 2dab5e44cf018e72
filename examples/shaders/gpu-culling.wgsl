struct View {
    view_projection: mat4x4f,
    eye: vec3f,
    haze: f32,
}
var<immediate> view: View;

struct Arguments {
    index_count: u32,
    instance_count: atomic<u32>,
    first_index: u32,
    base_vertex: i32,
    first_instance: u32,
}

struct Instance {
    @location(3) place_and_size: vec4f,
    @location(4) color: vec4f,
}
@group(0) @binding(0) var<storage, read_write> draws: array<Arguments, 3>;
@group(0) @binding(1) var<storage, read_write> visible: array<Instance>;

// The haze hides all that is farther away.
const SIGHT = 46.0;
// A sphere of this radius, 1 above a plot's middle, holds its ground and its tree.
const RADIUS = 1.6;

fn hills(at: vec2f) -> f32 {
    return 1.6 * sin(at.x * 0.17 + 1.0) * sin(at.y * 0.13) + 0.6 * sin(at.x * 0.11 - at.y * 0.3);
}

fn is_visible(centre: vec3f) -> bool {
    let rows = transpose(view.view_projection);
    var sides = array(rows[3] + rows[0], rows[3] - rows[0], rows[3] + rows[1], rows[3] - rows[1]);
    for (var side = 0; side < 4; side++) {
        if dot(sides[side], vec4f(centre, 1.0)) < -RADIUS * length(sides[side].xyz) {
            return false;
        }
    }
    return distance(centre, view.eye) < SIGHT + RADIUS;
}

fn add(shape: u32, place: vec3f, size: f32, color: vec3f) {
    let slot = draws[shape].first_instance + atomicAdd(&draws[shape].instance_count, 1u);
    visible[slot] = Instance(vec4f(place, size), vec4f(color, 1.0));
}

@compute @workgroup_size(8, 8)
fn cull(@builtin(global_invocation_id) plot: vec3u, @builtin(num_workgroups) groups: vec3u) {
    let at = vec2f(plot.xy) - vec2f(groups.xy * 4u);
    if !is_visible(vec3f(at.x, hills(at) + 1.0, at.y)) {
        return;
    }
    let seed = (plot.x + plot.y * 4099u + 1u) * 2654435761u;
    let bits = (seed ^ (seed >> 15u)) * vec4u(2246822519u, 3266489917u, 668265263u, 374761393u);
    let random = vec4f(bits >> vec4u(24u)) / 255.0;
    add(0u, vec3f(at.x, 0.0, at.y), 1.0, vec3f(0.16, 0.22, 0.04) * (0.9 + 0.2 * random.x));

    // Firs stand on the hills and beeches below them, and the valleys are meadows.
    let place = vec3f(at.x + random.x * 0.6 - 0.3, 0.0, at.y + random.y * 0.6 - 0.3);
    let height = hills(at) + 2.0 * random.z;
    if height > 1.5 {
        add(1u, place, 0.7 + 0.5 * random.w, vec3f(0.02, 0.12 + 0.1 * random.x, 0.05));
    } else if height > 0.7 {
        add(2u, place, 0.6 + 0.5 * random.w, vec3f(0.75, 0.1 + 0.35 * random.x, 0.02));
    }
}

struct Surface {
    @builtin(position) pixel: vec4f,
    @location(0) color: vec3f,
    @location(1) sight: vec3f,
}

@vertex
fn place(@location(0) position: vec3f, @location(1) normal: vec3f, instance: Instance) -> Surface {
    var world = instance.place_and_size.xyz + position * instance.place_and_size.w;
    world.y += hills(world.xz);
    let light = 0.25 + saturate(dot(normal, vec3f(-0.5, 0.62, 0.6)));
    let color = instance.color.rgb * light;
    return Surface(view.view_projection * vec4f(world, 1.0), color, world - view.eye);
}

@fragment
fn shade(surface: Surface) -> @location(0) vec4f {
    let haze = view.haze * pow(saturate(length(surface.sight) / SIGHT), 3.0);
    return vec4f(mix(surface.color, vec3f(0.62, 0.66, 0.72), haze), 1.0);
}
