// Checks that a whole workgroup passes each barrier together.
//
// Each barrier has a shadow word in each workgroup. From the top: how often an invocation has come to it, whether
// that invocation has ended (which counts as coming once more), and a hash of the routes that it came by. As with
// accesses, of two invocations that disagree, the later sees the earlier.

const ENDED = 1u << 11u;
const VISITS_SHIFT = 12u;
const LAST_VISIT = 0xffffffffu >> VISITS_SHIFT;

// A hash of the calls and loop iterations that the invocation is in. A barrier in another iteration, or under
// another call, is another barrier.
var<private> route: u32;

fn mixed(hash: u32, value: u32) -> u32 {
    let product = (hash + value + 1u) * 0x9e3779b1u;
    return product ^ (product >> 15u);
}

// Returns what `leave` needs.
fn enter(construct: u32) -> u32 {
    let outer = route;
    route = mixed(route, construct);
    return outer;
}

fn iterate() {
    route = mixed(route, 0u);
}

fn leave(outer: u32) {
    route = outer;
}

// A `history` is an invocation's number of visits to one barrier, and the hash of their routes.
fn visited(history: vec2u) -> vec2u {
    return vec2(min(history.x + 1u, LAST_VISIT), mixed(history.y, route));
}

fn disagrees(word: u32, history: vec2u, has_ended: bool) -> bool {
    let mine = (history.x << VISITS_SHIFT) | select(0u, ENDED, has_ended) | (history.y % ENDED);
    var old = 0u;
    if (group_index < header.tracked_groups) & (history.x < LAST_VISIT) {
        old = atomicMax(&shadow[header.workgroup_shadow_at + group_index * WORKGROUP_WORDS + word], mine);
    }
    let visits = old >> VISITS_SHIFT;
    // One that has not ended may only be late, held up by another barrier.
    return (old != mine) & ((visits == history.x) | (has_ended & (visits > history.x)));
}

// It reports at once, because llvmpipe abandons invocations that still wait when the others have ended.
fn arrive(word: u32, probe: u32, history: vec2u) -> vec2u {
    let now = visited(history);
    if disagrees(word, now, false) {
        report(probe, vec2(0u, REACHED));
    }
    return now;
}

// Returns the contents of the barrier's probe.
fn depart(word: u32, history: vec2u) -> vec2u {
    let now = visited(history);
    probe_0.y |= u32(now.x == LAST_VISIT);
    return vec2(0u, select(0u, MISSED, disagrees(word, now, true)));
}
