// What the sanitizer's and the mutator's hooks share.

// Zero at the start of a job, kept across its launches and read back at its end.
@group(JOB_AT.x) @binding(JOB_AT.y) var<storage, read_write> job: array<atomic<u32>>;

// llvmpipe before Mesa 25 gives all loops of an invocation 65,535 iterations, and runs every loop only once
// from then on. The compiler cannot know that this loop runs twice.
fn loops_were_cut() -> bool {
    var rounds = 0u;
    loop {
        rounds = rounds * 3u + 1u;
        continuing {
            break if rounds >= header.two;
        }
    }
    return rounds < header.two;
}
