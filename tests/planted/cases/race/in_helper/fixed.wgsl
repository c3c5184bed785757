@group(0) @binding(0) var<storage, read> x: array<i32>;
@group(0) @binding(1) var<storage, read_write> y: array<i32>;
var<workgroup> tile: array<i32, 64>;

fn put(slot: u32, value: i32) {
    tile[slot] = value;
    workgroupBarrier();
}

fn take(slot: u32) -> i32 {
    return tile[slot % 64u];
}

@compute @workgroup_size(64)
fn main(@builtin(local_invocation_index) lane: u32) {
    put(lane, x[lane]);
    y[lane] = take(lane + 1u);
}
