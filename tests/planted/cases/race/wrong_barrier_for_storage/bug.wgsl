@group(0) @binding(0) var<storage, read> x: array<i32>;
@group(0) @binding(1) var<storage, read_write> y: array<i32>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    y[id.x ^ 63u] = 0;
    workgroupBarrier();
    y[id.x] = x[id.x]; // expect: race
}
