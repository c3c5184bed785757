@group(0) @binding(0) var<storage, read> x: array<i32>;
@group(0) @binding(1) var<storage, read_write> y: array<i32>;
var<workgroup> tile: array<i32, 64>;

@compute @workgroup_size(64)
fn main(@builtin(local_invocation_index) lane: u32) {
    tile[lane] = 0;
    if lane < 50u { tile[lane] = x[lane]; }
    workgroupBarrier();
    if lane == 0u {
        var sum = 0;
        for (var i = 0; i < 64; i++) {
            sum += tile[i];
        }
        y[0] = sum;
    }
}
