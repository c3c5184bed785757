@group(0) @binding(0) var<storage, read> x: array<i32>;
@group(0) @binding(1) var<storage, read_write> y: array<i32>;
var<workgroup> tile: array<i32, 64>;

fn exchange(lane: u32, value: i32) -> i32 {
    tile[lane] = value;
    workgroupBarrier(); // expect: race
    return tile[lane ^ 1u];
}

@compute @workgroup_size(64)
fn main(@builtin(local_invocation_index) lane: u32) {
    if lane < 32u {
        y[lane] = exchange(lane, x[lane]);
    } else {
        y[lane] = exchange(lane, -x[lane]);
    }
}
