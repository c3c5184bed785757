const BLOCK = 64u;

@group(0) @binding(0) var<storage, read> x: array<i32>;
@group(0) @binding(1) var<storage, read_write> y: array<i32>;
@group(0) @binding(2) var<storage, read_write> totals: array<i32>;
@group(0) @binding(3) var<storage, read> offsets: array<i32>;

var<workgroup> sums: array<i32, BLOCK>;

// Scans each block of x into y by itself, and leaves the block's sum in totals.
@compute @workgroup_size(BLOCK)
fn scan_blocks(@builtin(global_invocation_id) id: vec3<u32>, @builtin(local_invocation_index) lane: u32) {
    let inside = id.x < arrayLength(&x);
    var sum = 0;
    if inside {
        sum = x[id.x];
    }
    for (var distance = 1u; distance < BLOCK; distance *= 2) {
        sums[lane] = sum;
        workgroupBarrier();
        if lane >= distance {
            sum += sums[lane - distance];
        }
        workgroupBarrier();
    }
    if inside {
        y[id.x] = sum;
    }
    if lane == BLOCK - 1 {
        totals[id.x / BLOCK] = sum;
    }
}

// Adds to each block the sum of all the blocks before it.
@compute @workgroup_size(BLOCK)
fn add_offsets(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x >= BLOCK && id.x < arrayLength(&y) {
        y[id.x] += offsets[id.x / BLOCK - 1];
    }
}
