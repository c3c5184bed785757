// Each element counts those that rank above it. That is quadratic, but for short rows it beats a sort.

struct Size {
    cols: u32,
    k: u32,
}

@group(0) @binding(0) var<storage, read> x: array<f32>;
@group(0) @binding(1) var<storage, read_write> values: array<f32>;
@group(0) @binding(2) var<storage, read_write> indices: array<u32>;
@group(0) @binding(3) var<uniform> size: Size;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x >= size.cols {
        return;
    }
    let start = id.y * size.cols;
    let own = x[start + id.x];
    var rank = 0u;
    for (var col = 0u; col < size.cols; col++) {
        let other = x[start + col];
        // Of equal values, the later one ranks higher.
        rank += u32(other > own || (other == own && col > id.x));
    }
    if rank < size.k {
        let place = id.y * size.k + rank;
        values[place] = own;
        indices[place] = id.x;
    }
}
