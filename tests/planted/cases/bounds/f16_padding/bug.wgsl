enable f16;
@group(0) @binding(0) var<storage, read> x: array<f16>;
@group(0) @binding(1) var<storage, read_write> y: array<f16>;

@compute @workgroup_size(32)
fn main(@builtin(global_invocation_id) id: vec3u) {
    var sum = x[2u * id.x];
    sum += x[2u * id.x + 1u]; // expect: out_of_bounds
    y[id.x] = sum;
}
