struct Pair { even: i32, odd: i32 }
@group(0) @binding(0) var<storage, read> x: array<i32>;
@group(0) @binding(1) var<storage, read_write> y: array<Pair>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    if id.x % 2u == 1u {
        y[id.x / 2u].odd = x[id.x];
    } else {
        y[id.x / 2u] = Pair(x[id.x], x[id.x + 1u]); // expect: race
    }
}
