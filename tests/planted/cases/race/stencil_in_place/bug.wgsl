@group(0) @binding(0) var<storage, read_write> y: array<i32>;

@compute @workgroup_size(64)
fn main(@builtin(local_invocation_index) lane: u32) {
    let sum = y[lane] + y[(lane + 1u) % 64u]; // expect: race
    y[lane] = sum;
}
