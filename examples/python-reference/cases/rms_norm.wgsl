override rows: u32;
override columns: u32;
override epsilon: f32;

@group(0) @binding(0) var<storage, read> x: array<f32>;
@group(0) @binding(1) var<storage, read> gain: array<f32>;
@group(0) @binding(2) var<storage, read_write> y: array<f32>;

// One invocation for each row.
@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x >= rows {
        return;
    }
    let start = id.x * columns;
    var squares = 0.0;
    for (var i = 0u; i < columns; i++) {
        squares += x[start + i] * x[start + i];
    }
    let scale = inverseSqrt(squares / f32(columns) + epsilon);
    for (var i = 0u; i < columns; i++) {
        y[start + i] = gain[i] * x[start + i] * scale;
    }
}
