@group(0) @binding(0) var<storage, read> x: array<i32>;
@group(0) @binding(1) var<storage, read_write> y: array<i32>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    var weights = mat2x3f(1, 2, 3, 4, 5, 6);
    y[id.x] = x[id.x] * i32(weights[id.x % 2u].x);
}
