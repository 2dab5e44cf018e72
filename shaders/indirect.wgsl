// Copies the arguments of one indirect call, cut down to what its buffers and the device allow.

const DISPATCH = 0u;
const DRAW = 1u;

struct Job {
    // DISPATCH, DRAW, or anything else for an indexed draw.
    call: u32,
    // Where the arguments are and where they go, in words.
    source: u32,
    destination: u32,
    // Workgroups per axis, vertices or indices.
    most: u32,
    most_instances: u32,
}

var<immediate> job: Job;

@group(0) @binding(0) var<storage, read> asked: array<u32>;
@group(0) @binding(1) var<storage, read_write> allowed: array<u32>;

@compute @workgroup_size(1)
fn clamp_arguments() {
    let first_three = vec3u(asked[job.source], asked[job.source + 1u], asked[job.source + 2u]);
    // The first instance stays 0: ES has no other.
    var words = array<u32, 5>();
    if job.call == DISPATCH {
        if all(first_three <= vec3u(job.most)) {
            words = array(first_three.x, first_three.y, first_three.z, 0u, 0u);
        }
    } else {
        let first = min(first_three.z, job.most);
        words = array(min(first_three.x, job.most - first), min(first_three.y, job.most_instances), first, 0u, 0u);
        if job.call != DRAW {
            words[3] = asked[job.source + 3u];
        }
    }
    for (var i = 0u; i < 5u; i++) {
        allowed[job.destination + i] = words[i];
    }
}
