@group(0) @binding(0) var<storage, read> x: array<u32>;
@group(0) @binding(1) var<storage, read_write> y: array<u32>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    let word = id.x / 4u;
    let shift = id.x % 4u * 8u;
    y[word] = (y[word] & ~(0xffu << shift)) | (x[id.x] << shift); // expect: race
}
