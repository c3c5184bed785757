@group(0) @binding(0) var<storage, read> x: array<i32>;
@group(0) @binding(1) var<storage, read_write> y: array<i32>;
override beta = 0;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    var result = 2 * x[id.x];
    if beta != 0 { result += beta * y[id.x]; }
    y[id.x] = result;
}
