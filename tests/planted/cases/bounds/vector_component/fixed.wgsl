@group(0) @binding(0) var<storage, read> x: array<i32>;
@group(0) @binding(1) var<storage, read_write> y: array<i32>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let multiples = x[id.x] * vec3(1, 2, 3);
    y[id.x] = multiples[id.x % 3u];
}
