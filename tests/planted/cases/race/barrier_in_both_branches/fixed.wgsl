@group(0) @binding(0) var<storage, read> x: array<i32>;
@group(0) @binding(1) var<storage, read_write> y: array<i32>;
var<workgroup> tile: array<i32, 64>;

fn exchange(lane: u32, value: i32) -> i32 {
    tile[lane] = value;
    workgroupBarrier();
    return tile[lane ^ 1u];
}

@compute @workgroup_size(64)
fn main(@builtin(local_invocation_index) lane: u32) {
    var value = x[lane];
    if lane >= 32u { value = -value; }
    y[lane] = exchange(lane, value);
}
