// Copies the arguments of indirect calls, cut down to what their buffers and the device allow.
// Each invocation does one draw or dispatch.

struct Job {
    // Where the table of calls starts in `allowed`, and how many it has.
    table: u32,
    calls: u32,
    draws: u32,
    // 0 where a draw cannot start at another instance than 0.
    has_first_instance: u32,
}

// The words of one call in the table. Places count words.
const CALL_WORDS = 8u;
// How many draws the calls before it have.
const FIRST_DRAW = 0u;
// Of its arguments: 3 for a dispatch, 4 for a draw and 5 for an indexed one.
const WORDS = 1u;
const SOURCE = 2u;
const COUNT = 3u;
const DESTINATION = 4u;
// Workgroups per axis, vertices or indices.
const MOST = 5u;
const MOST_INSTANCES = 6u;

const NO_COUNT = 0xffffffffu;

var<immediate> job: Job;

@group(0) @binding(0) var<storage, read> asked: array<u32>;
@group(0) @binding(1) var<storage, read> counts: array<u32>;
// Word 0 is set if a draw is left out for its first instance.
@group(0) @binding(2) var<storage, read_write> allowed: array<u32>;

// The place of the call that a draw belongs to.
fn call_of(draw: u32) -> u32 {
    var low = 0u;
    var high = job.calls;
    while high - low > 1u {
        let middle = (low + high) / 2u;
        if allowed[job.table + middle * CALL_WORDS + FIRST_DRAW] <= draw {
            low = middle;
        } else {
            high = middle;
        }
    }
    return job.table + low * CALL_WORDS;
}

@compute @workgroup_size(128)
fn clamp_arguments(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= job.draws {
        return;
    }
    let call = call_of(id.x);
    let index = id.x - allowed[call + FIRST_DRAW];
    let words = allowed[call + WORDS];
    let source = allowed[call + SOURCE] + index * words;
    let destination = allowed[call + DESTINATION] + index * words;
    let most = allowed[call + MOST];
    var head = vec3u(asked[source], asked[source + 1u], asked[source + 2u]);
    if words == 3u {
        head = select(vec3u(0u), head, all(head <= vec3u(most)));
    } else {
        let count = allowed[call + COUNT];
        if count != NO_COUNT && index >= counts[count] {
            head = vec3u(0u);
        }
        var first_instance = asked[source + words - 1u];
        if job.has_first_instance == 0u && first_instance != 0u {
            if all(head.xy != vec2u(0u)) {
                allowed[0] = 1u;
            }
            head = vec3u(0u);
            first_instance = 0u;
        }
        let most_instances = allowed[call + MOST_INSTANCES];
        first_instance = min(first_instance, most_instances);
        let first = min(head.z, most);
        head = vec3u(min(head.x, most - first), min(head.y, most_instances - first_instance), first);
        // An indexed draw's base vertex. The first instance overwrites it for any other.
        allowed[destination + 3u] = asked[source + 3u];
        allowed[destination + words - 1u] = first_instance;
    }
    allowed[destination] = head.x;
    allowed[destination + 1u] = head.y;
    allowed[destination + 2u] = head.z;
}
