// The mutator's hooks. `plant.rs` adds the constants, and a counter for each loop.

struct Header {
    switched_on: u32,
    loop_budget: u32,
    reached_at: u32,
}

@group(HEADER_AT.x) @binding(HEADER_AT.y) var<uniform> header: Header;
// Its first word is the most iterations of any loop.
@group(JOB_AT.x) @binding(JOB_AT.y) var<storage, read_write> job: array<atomic<u32>>;

var<private> loop_budget: u32;
var<private> reached: array<u32, REACHED_WORDS>;

fn begin(local: u32, group: vec3u) {
    loop_budget = header.loop_budget;
    // One endless loop decides the job, so later invocations need not repeat it. Around a barrier they must,
    // because a whole workgroup has to leave the loop together.
    if !HAS_BARRIER && atomicLoad(&job[0]) > loop_budget {
        loop_budget = 0u;
    }
}

fn is_on(number: u32) -> bool {
    if IS_SURVEY {
        reached[number / 32u] |= 1u << (number % 32u);
        return false;
    }
    return IS_PERMANENT || header.switched_on == number;
}

// Each loop has a counter of its own. A loop that holds a barrier thus ends at the same iteration in every
// invocation, however long each of them spent in other loops.
fn spend(iterations: ptr<private, u32>) -> bool {
    *iterations += 1u;
    return *iterations > loop_budget;
}

fn finish() {
    let iterations = most_iterations();
    if iterations > select(loop_budget, 0u, IS_SURVEY) {
        atomicMax(&job[0], iterations);
    }
    report_reached();
}
