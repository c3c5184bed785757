@group(0) @binding(0) var<storage, read> x: array<i32>;
@group(0) @binding(1) var<storage, read_write> y: array<i32>;
var<workgroup> tile: array<i32, 64>;

@compute @workgroup_size(64)
fn main(@builtin(local_invocation_index) lane: u32) {
    var sum = 0;
    for (var start = 0u; start < 128u; start += 64u) {
        tile[lane] = x[start + lane];
        workgroupBarrier();
        sum += tile[lane ^ 1u]; // expect: race
    }
    y[lane] = sum;
}
