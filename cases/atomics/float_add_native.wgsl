// Needs float atomics. A device without them skips it.

const ADDEND = 0.5;

@group(0) @binding(0) var<storage, read_write> a: array<atomic<f32>>;
@group(0) @binding(1) var<storage, read_write> c: array<atomic<f32>>;

@compute @workgroup_size(4)
fn main() {
    for (var lane = 0u; lane < arrayLength(&a); lane++) {
        atomicAdd(&a[lane], ADDEND);
        if lane % 2 == 1 {
            atomicAdd(&c[lane], ADDEND);
        }
    }
}
