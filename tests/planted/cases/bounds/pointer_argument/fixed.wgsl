@group(0) @binding(0) var<storage, read> x: array<i32>;
@group(0) @binding(1) var<storage, read_write> y: array<i32>;

fn total(values: ptr<function, array<i32, 3>>) -> i32 {
    var sum = 0;
    for (var i = 0; i < 3; i++) {
        sum += (*values)[i];
    }
    return sum;
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3u) {
    var values = array(x[id.x], x[id.x], x[id.x]);
    y[id.x] = total(&values);
}
