struct Pair { value: f32, index: u32 }

override scale: f32;
override count: u32;

@group(0) @binding(0) var<storage, read> x: array<f32>;
@group(0) @binding(1) var<storage, read> order: array<u32>;
@group(0) @binding(2) var<storage, read> offsets: array<f32>;
@group(0) @binding(3) var<storage, read_write> pairs: array<Pair>;
@group(0) @binding(4) var<storage, read_write> hashes: array<u32>;

@compute @workgroup_size(4)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x < count {
        pairs[id.x] = Pair(scale * x[order[id.x]] + offsets[id.x], order[id.x]);
        hashes[id.x] = (order[id.x] + 1u) * 2654435761u;
    }
}
