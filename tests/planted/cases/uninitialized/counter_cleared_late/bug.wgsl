@group(0) @binding(0) var<storage, read> x: array<i32>;
@group(0) @binding(1) var<storage, read_write> y: array<i32>;
var<workgroup> total: atomic<i32>;

@compute @workgroup_size(64)
fn main(@builtin(local_invocation_index) lane: u32) {
    if lane == 0u { atomicStore(&total, 0); }
    atomicAdd(&total, x[lane]); // expect: uninitialized
    workgroupBarrier();
    if lane == 0u { y[0] = atomicLoad(&total); }
}
