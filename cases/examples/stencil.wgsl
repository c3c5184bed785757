struct Settings {
    rows: u32,
    cols: u32,
    rate: f32,
}

@group(0) @binding(0) var<storage, read> grid: array<f32>;
@group(0) @binding(1) var<storage, read_write> next: array<f32>;
@group(0) @binding(2) var<uniform> settings: Settings;

fn at(row: u32, col: u32) -> f32 {
    return grid[row % settings.rows * settings.cols + col % settings.cols];
}

@compute @workgroup_size(8, 8)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let row = id.y;
    let col = id.x;
    if row >= settings.rows || col >= settings.cols {
        return;
    }
    let vertical = at(row + settings.rows - 1, col) + at(row + 1, col);
    let horizontal = at(row, col + settings.cols - 1) + at(row, col + 1);
    let here = at(row, col);
    next[row * settings.cols + col] = here + settings.rate * (vertical + horizontal - 4 * here);
}
