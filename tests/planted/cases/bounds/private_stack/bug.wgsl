@group(0) @binding(0) var<storage, read> x: array<i32>;
@group(0) @binding(1) var<storage, read_write> y: array<i32>;
var<private> stack: array<i32, 4>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    var total = 0;
    for (var depth = 0; depth < 5; depth++) {
        stack[depth] = x[id.x]; // expect: out_of_bounds
        total += stack[depth / 2];
    }
    y[id.x] = total;
}
