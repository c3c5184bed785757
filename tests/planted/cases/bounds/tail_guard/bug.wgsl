@group(0) @binding(0) var<storage, read_write> y: array<i32>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    y[id.x] = i32(id.x) * 3; // expect: out_of_bounds
}
