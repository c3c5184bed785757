// Each invocation clears and merges one bin. The bytes lie four to a word.

const BINS = 256u;

struct Size {
    n: u32,
}

@group(0) @binding(0) var<storage, read> data: array<u32>;
@group(0) @binding(1) var<storage, read_write> counts: array<atomic<u32>, BINS>;
@group(0) @binding(2) var<uniform> size: Size;

var<workgroup> bins: array<atomic<u32>, BINS>;

@compute @workgroup_size(BINS)
fn main(
    @builtin(global_invocation_id) id: vec3<u32>,
    @builtin(local_invocation_index) bin: u32,
    @builtin(num_workgroups) groups: vec3<u32>,
) {
    atomicStore(&bins[bin], 0);
    workgroupBarrier();
    for (var i = id.x; i < size.n; i += groups.x * BINS) {
        atomicAdd(&bins[extractBits(data[i / 4], i % 4 * 8, 8)], 1);
    }
    workgroupBarrier();
    atomicAdd(&counts[bin], atomicLoad(&bins[bin]));
}
