struct Particle {
    @location(0) size: f32,
    @location(1) place: vec3f,
}

struct Swarm {
    count: atomic<u32>,
    particles: array<Particle>,
}

@group(0) @binding(0) var<storage, read_write> swarm: Swarm;
@group(0) @binding(1) var<storage> winds: array<vec3f>;

@compute @workgroup_size(2) fn blow(@builtin(local_invocation_index) index: u32) {
    atomicAdd(&swarm.count, 1u);
    swarm.particles[index].place += winds[index] * swarm.particles[index].size;
}
