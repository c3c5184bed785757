@group(0) @binding(0) var<storage, read> x: array<i32>;
@group(0) @binding(1) var<storage, read_write> y: array<i32>;
var<workgroup> points: array<vec4i, 64>;

@compute @workgroup_size(64)
fn main(@builtin(local_invocation_index) lane: u32) {
    points[lane].x = x[lane];
    points[lane].y = x[lane];
    y[lane] = dot(points[lane].xy, vec2(1));
}
