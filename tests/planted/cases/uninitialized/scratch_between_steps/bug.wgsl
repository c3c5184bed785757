@group(0) @binding(0) var<storage, read> x: array<i32>;
@group(0) @binding(1) var<storage, read_write> partial: array<i32>;
@group(0) @binding(2) var<storage, read_write> y: array<i32>;

@compute @workgroup_size(3)
fn pairs(@builtin(global_invocation_id) id: vec3u) {
    partial[id.x] = x[2u * id.x] + x[2u * id.x + 1u];
}

@compute @workgroup_size(1)
fn total() {
    var sum = 0;
    for (var i = 0; i < 4; i++) {
        sum += partial[i]; // expect: uninitialized
    }
    y[0] = sum;
}
