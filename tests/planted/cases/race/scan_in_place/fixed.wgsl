@group(0) @binding(0) var<storage, read> x: array<i32>;
@group(0) @binding(1) var<storage, read_write> y: array<i32>;
var<workgroup> tile: array<i32, 64>;

@compute @workgroup_size(64)
fn main(@builtin(local_invocation_index) lane: u32) {
    tile[lane] = x[lane];
    for (var step = 1u; step < 64u; step *= 2u) {
        workgroupBarrier();
        var earlier = 0;
        if lane >= step { earlier = tile[lane - step]; }
        workgroupBarrier();
        tile[lane] += earlier;
    }
    y[lane] = tile[lane];
}
