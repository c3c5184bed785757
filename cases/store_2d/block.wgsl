// Elements of any width, held in 32-bit words so that no optional feature is needed. A pitch is whole words,
// so two invocations never share one.

override bits: u32;
override threads: u32;

struct Store {
    new_low: u32,
    new_high: u32,
    bw: i32,
    bh: i32,
    w: i32,
    h: i32,
    pitch: i32,
    x: i32,
    y: i32,
}

@group(0) @binding(0) var<storage, read_write> surfaces: array<u32>;
@group(0) @binding(1) var<uniform> store: Store;

// Sets an element to the new value plus `step`, wrapping at its width.
fn put(element: u32, step: u32) {
    let low = store.new_low + step;
    let bit = element * bits;
    let word = bit / 32;
    if bits == 64 {
        surfaces[word] = low;
        surfaces[word + 1] = store.new_high + u32(low < store.new_low);
    } else {
        surfaces[word] = insertBits(surfaces[word], low, bit % 32, bits);
    }
}

@compute @workgroup_size(threads)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    let offset = i32(id.x) * store.h * store.pitch;
    for (var y = max(store.y, 0); y < min(store.y + store.bh, store.h); y++) {
        for (var x = max(store.x, 0); x < min(store.x + store.bw, store.w); x++) {
            let in_block = (y - store.y) * store.bw + x - store.x;
            put(u32(offset + y * store.pitch + x), u32(offset + in_block));
        }
    }
}
