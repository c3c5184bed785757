@group(0) @binding(0) var<storage, read> x: array<i32>;
@group(0) @binding(1) var<storage, read_write> y: array<i32>;
var<workgroup> quads: array<vec4i, 16>;

@compute @workgroup_size(64)
fn main(@builtin(local_invocation_index) lane: u32) {
    let first = lane & ~3u;
    quads[lane / 4u] = vec4(x[first], x[first + 1u], x[first + 2u], x[first + 3u]); // expect: race
    workgroupBarrier();
    y[lane] = quads[lane / 4u][lane % 4u];
}
