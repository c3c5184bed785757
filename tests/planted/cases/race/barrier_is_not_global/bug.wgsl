@group(0) @binding(0) var<storage, read> x: array<i32>;
@group(0) @binding(1) var<storage, read_write> staged: array<i32>;
@group(0) @binding(2) var<storage, read_write> y: array<i32>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    staged[id.x ^ 64u] = x[id.x ^ 64u];
    storageBarrier();
    y[id.x] = staged[id.x ^ 63u]; // expect: race
}
