override size: u32;
override reads: u32;

@group(0) @binding(0) var<storage, read> input: array<f32>;
@group(0) @binding(1) var<storage, read_write> sums: array<f32>;

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x >= arrayLength(&sums) {
        return;
    }
    var sum = 0.0;
    for (var i = 0u; i < reads; i++) {
        sum += input[(id.x + i) % size];
    }
    sums[id.x] = sum;
}
