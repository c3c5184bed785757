@group(0) @binding(0) var<storage, read> x: array<i32>;
@group(0) @binding(1) var<storage, read_write> y: array<i32>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    var left = 0;
    if id.x > 0u { left = x[id.x - 1u]; }
    y[id.x] = x[id.x] + left;
}
