@group(0) @binding(0) var<storage, read> x: array<i32>;
@group(0) @binding(1) var<storage, read> flags: array<u32>;
@group(0) @binding(2) var<storage, read_write> sums: array<atomic<i32>>;
@group(0) @binding(3) var<storage, read_write> minima: array<atomic<i32>>;
@group(0) @binding(4) var<storage, read_write> maxima: array<atomic<i32>>;
@group(0) @binding(5) var<storage, read_write> ands: array<atomic<u32>>;
@group(0) @binding(6) var<storage, read_write> ors: array<atomic<u32>>;
@group(0) @binding(7) var<storage, read_write> xors: array<atomic<i32>>;

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x >= arrayLength(&x) {
        return;
    }
    let slot = id.x % arrayLength(&sums);
    let value = x[id.x];
    let flag = flags[id.x];
    atomicAdd(&sums[slot], value);
    atomicMin(&minima[slot], value);
    atomicMax(&maxima[slot], value);
    atomicAnd(&ands[slot], ~flag);
    atomicOr(&ors[slot], flag);
    atomicXor(&xors[slot], value);
}
