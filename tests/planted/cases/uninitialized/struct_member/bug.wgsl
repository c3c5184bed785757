@group(0) @binding(0) var<storage, read> x: array<i32>;
@group(0) @binding(1) var<storage, read_write> y: array<i32>;
struct Entry { value: i32, bias: i32 }
var<workgroup> entries: array<Entry, 64>;

fn total(entry: Entry) -> i32 {
    return entry.value + entry.bias;
}

@compute @workgroup_size(64)
fn main(@builtin(local_invocation_index) lane: u32) {
    entries[lane].value = x[lane];
    workgroupBarrier();
    y[lane] = total(entries[63u - lane]); // expect: uninitialized
}
