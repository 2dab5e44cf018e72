struct Spark {
    @location(0) position: vec3f,
    @location(1) heat: f32,
    @location(2) velocity: vec3f,
}

struct Steps {
    first: u32,
    end: u32,
    life: u32,
}
var<immediate> steps: Steps;
@group(0) @binding(0) var<storage, read_write> sparks: array<Spark>;

fn launch(index: u32) -> Spark {
    let seed = (index + 1u) * 2654435761u;
    let bits = (seed ^ (seed >> 15u)) * vec3u(2246822519u, 3266489917u, 668265263u);
    let random = vec3f(bits >> vec3u(16u)) / 65535.0;
    let out = vec2f(sin(random.x * 6.2832), cos(random.x * 6.2832)) * (0.3 + 1.1 * random.y);
    return Spark(vec3f(0.0), 1.0, vec3f(out.x, 4.6 + 1.3 * random.z, out.y));
}

@compute @workgroup_size(64)
fn simulate(@builtin(global_invocation_id) id: vec3u) {
    var spark = sparks[id.x];
    for (var step = steps.first; step < steps.end; step++) {
        if (step + id.x) % steps.life == 0u {
            spark = launch(id.x);
        }
        spark.velocity.y -= 5.0 / 60.0;
        spark.position += spark.velocity / 60.0;
        spark.heat -= 1.0 / f32(steps.life);
        if spark.position.y < 0.0 {
            spark.position.y = 0.0;
            spark.velocity *= vec3f(0.8, -0.35, 0.8);
        }
    }
    sparks[id.x] = spark;
}

struct Camera {
    view: mat4x4f,
    projection: mat4x4f,
}
var<immediate> camera: Camera;

struct Streak {
    @builtin(position) pixel: vec4f,
    @location(0) offset: vec2f,
    @location(1) heat: f32,
}

// A triangle around each spark, drawn out along its motion.
@vertex
fn streak(@builtin(vertex_index) corner: u32, spark: Spark) -> Streak {
    let offset = 2.0 * vec2f(sin(f32(corner) * 2.0944), cos(f32(corner) * 2.0944));
    let motion = (camera.view * vec4f(spark.velocity, 0.0)).xy + vec2f(0.0, 0.001);
    let along = normalize(motion);
    let shift = (vec2f(along.y, -along.x) * offset.x + (along + motion) * offset.y) * 0.014;
    let centre = camera.view * vec4f(spark.position, 1.0);
    return Streak(camera.projection * (centre + vec4f(shift, 0.0, 0.0)), offset, spark.heat);
}

@fragment
fn glow(streak: Streak) -> @location(0) vec4f {
    let color = pow(vec3f(max(streak.heat, 0.001)), vec3f(0.6, 1.6, 3.0)) * vec3f(1.3, 0.4, 0.1);
    return vec4f(color * saturate(1.0 - length(streak.offset)), 0.0);
}

@group(0) @binding(1) var light: texture_2d<f32>;

@fragment
fn expose(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let night = vec3f(0.002, 0.003, 0.008);
    return vec4f(1.0 - exp(-textureLoad(light, vec2i(pixel.xy), 0).rgb - night), 1.0);
}
