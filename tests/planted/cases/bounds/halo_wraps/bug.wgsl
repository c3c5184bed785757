@group(0) @binding(0) var<storage, read> x: array<i32>;
@group(0) @binding(1) var<storage, read_write> y: array<i32>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    var left = 0;
    left = x[id.x - 1u] * i32(id.x > 0u); // expect: out_of_bounds
    y[id.x] = x[id.x] + left;
}
