@group(0) @binding(0) var<storage, read_write> y: array<i32>;
const PRIMES = array<i32, 4>(2, 3, 5, 7);

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    y[id.x] = PRIMES[id.x & 3u];
}
