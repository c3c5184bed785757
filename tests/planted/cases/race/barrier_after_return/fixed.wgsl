@group(0) @binding(0) var<storage, read> x: array<i32>;
@group(0) @binding(1) var<storage, read_write> y: array<i32>;
var<workgroup> tile: array<i32, 64>;

@compute @workgroup_size(64)
fn main(@builtin(local_invocation_index) lane: u32) {
    tile[lane] = x[lane];
    y[lane] = 0;
    workgroupBarrier();
    if lane >= 32u { return; }
    y[lane] = tile[63u - lane];
}
