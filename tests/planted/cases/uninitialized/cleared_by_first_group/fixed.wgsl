@group(0) @binding(0) var<storage, read> x: array<i32>;
@group(0) @binding(1) var<storage, read_write> y: atomic<i32>;

@compute @workgroup_size(1)
fn clear() {
    atomicStore(&y, 0);
}

@compute @workgroup_size(64)
fn sum(@builtin(global_invocation_id) id: vec3u) {
    atomicAdd(&y, x[id.x]);
}
