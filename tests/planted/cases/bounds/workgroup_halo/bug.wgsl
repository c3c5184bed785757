@group(0) @binding(0) var<storage, read> x: array<i32>;
@group(0) @binding(1) var<storage, read_write> y: array<i32>;
var<workgroup> tile: array<i32, 64>;

@compute @workgroup_size(64)
fn main(@builtin(local_invocation_index) lane: u32) {
    for (var i = lane; i < 65u; i += 64u) {
        tile[i] = x[i]; // expect: out_of_bounds
    }
    workgroupBarrier();
    y[lane] = x[lane] + tile[lane + 1u]; // expect: out_of_bounds
}
