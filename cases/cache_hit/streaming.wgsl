@group(0) @binding(0) var<storage, read> input: array<f32>;
@group(0) @binding(1) var<storage, read_write> sums: array<f32>;

@compute @workgroup_size(256)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let n = arrayLength(&sums);
    if id.x >= n {
        return;
    }
    var sum = 0.0;
    for (var i = id.x; i < arrayLength(&input); i += n) {
        sum += input[i];
    }
    sums[id.x] = sum;
}
