@group(0) @binding(0) var<storage, read> x: array<i32>;
@group(0) @binding(1) var<storage, read_write> y: array<i32>;
var<workgroup> tile: array<array<i32, 2>, 4>;

@compute @workgroup_size(8)
fn main(@builtin(local_invocation_index) lane: u32) {
    tile[lane / 2u][lane % 2u] = x[lane];
    workgroupBarrier();
    y[lane] = tile[lane % 4u][lane / 4u];
}
