// A float add made of integer compare-exchange, which every device has. An exchange fails only because another
// succeeded, so the loops end.

const ADDEND = 0.5;

@group(0) @binding(0) var<storage, read_write> a: array<atomic<u32>>;
@group(0) @binding(1) var<storage, read_write> c: array<atomic<u32>>;

fn added(bits: u32) -> u32 {
    return bitcast<u32>(bitcast<f32>(bits) + ADDEND);
}

@compute @workgroup_size(4)
fn main() {
    for (var lane = 0u; lane < arrayLength(&a); lane++) {
        // Core WGSL cannot pass a storage pointer to a function, so the loop stands twice.
        loop {
            let old = atomicLoad(&a[lane]);
            if atomicCompareExchangeWeak(&a[lane], old, added(old)).exchanged {
                break;
            }
        }
        if lane % 2 == 1 {
            loop {
                let old = atomicLoad(&c[lane]);
                if atomicCompareExchangeWeak(&c[lane], old, added(old)).exchanged {
                    break;
                }
            }
        }
    }
}
