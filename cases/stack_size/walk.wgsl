// The case's prelude sets ELEMS. The 64-bit sum is two words, low first, so that no optional feature is needed.

@group(0) @binding(0) var<storage, read> input: array<i32>;
@group(0) @binding(1) var<storage, read_write> sum: vec2<u32>;

var<private> stack: array<i32, ELEMS>;

@compute @workgroup_size(1)
fn main() {
    var low = 0u;
    var high = 0u;
    for (var i = 0u; i < arrayLength(&input); i++) {
        let slot = i % ELEMS;
        var before = 1;
        if slot != 0 {
            before = stack[slot - 1];
        }
        stack[slot] = input[i] + before;

        let written = u32(stack[slot]);
        low += written;
        high += u32(low < written);
    }
    sum = vec2(low, high);
}
