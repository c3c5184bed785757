@group(0) @binding(0) var<storage, read> x: array<i32>;
@group(0) @binding(1) var<storage, read_write> y: array<i32, 40>;
var<workgroup> tile: array<i32, 40>;

@compute @workgroup_size(64)
fn main(@builtin(local_invocation_index) lane: u32) {
    if lane < 40u { tile[lane] = x[lane]; }
    workgroupBarrier();
    if lane == 0u {
        y = tile;
    }
}
