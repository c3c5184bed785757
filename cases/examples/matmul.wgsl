// c = a @ b. The case's prelude sets T, the stored type; sums are kept in f32.

const TILE = 16u;

struct Size {
    m: u32,
    n: u32,
    k: u32,
}

@group(0) @binding(0) var<storage, read> a: array<T>;
@group(0) @binding(1) var<storage, read> b: array<T>;
@group(0) @binding(2) var<storage, read_write> c: array<T>;
@group(0) @binding(3) var<uniform> size: Size;

var<workgroup> a_tile: array<array<f32, TILE>, TILE>;
var<workgroup> b_tile: array<array<f32, TILE>, TILE>;

fn a_or_zero(row: u32, col: u32) -> f32 {
    if row < size.m && col < size.k {
        return f32(a[row * size.k + col]);
    }
    return 0;
}

fn b_or_zero(row: u32, col: u32) -> f32 {
    if row < size.k && col < size.n {
        return f32(b[row * size.n + col]);
    }
    return 0;
}

@compute @workgroup_size(TILE, TILE)
fn main(@builtin(global_invocation_id) id: vec3<u32>, @builtin(local_invocation_id) local: vec3<u32>) {
    var sum = 0.0;
    for (var start = 0u; start < size.k; start += TILE) {
        a_tile[local.y][local.x] = a_or_zero(id.y, start + local.x);
        b_tile[local.y][local.x] = b_or_zero(start + local.y, id.x);
        workgroupBarrier();
        for (var i = 0u; i < TILE; i++) {
            sum += a_tile[local.y][i] * b_tile[i][local.x];
        }
        workgroupBarrier();
    }
    if id.y < size.m && id.x < size.n {
        c[id.y * size.n + id.x] = T(sum);
    }
}
