struct List { count: i32, items: array<i32> }
@group(0) @binding(0) var<storage, read> x: List;
@group(0) @binding(1) var<storage, read_write> y: array<i32>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    y[id.x] = x.items[id.x] + x.count;
}
