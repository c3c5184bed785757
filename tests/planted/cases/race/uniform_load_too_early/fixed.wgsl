@group(0) @binding(0) var<storage, read> x: array<i32>;
@group(0) @binding(1) var<storage, read_write> y: array<i32>;
var<workgroup> pivot: i32;

@compute @workgroup_size(64)
fn main(@builtin(local_invocation_index) lane: u32) {
    if lane == 0u { pivot = x[0]; }
    let first = workgroupUniformLoad(&pivot);
    if lane == 1u { pivot = x[1]; }
    let second = workgroupUniformLoad(&pivot);
    y[lane] = x[lane] + first + second;
}
