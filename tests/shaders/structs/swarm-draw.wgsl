struct Particle {
    @location(0) size: f32,
    @location(1) place: vec3f,
}

@vertex fn point(particle: Particle) -> @builtin(position) vec4f {
    return vec4f(particle.place, particle.size);
}
