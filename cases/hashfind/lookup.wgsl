// One invocation per query. The table's capacity is a power of two.

override max_probe: u32;

const EMPTY = i32(-2147483648);
const NOT_FOUND = -1;

@group(0) @binding(0) var<storage, read> slot_keys: array<i32>;
@group(0) @binding(1) var<storage, read> slot_values: array<i32>;
@group(0) @binding(2) var<storage, read> queries: array<i32>;
@group(0) @binding(3) var<storage, read_write> found: array<i32>;

fn hash(key: i32) -> u32 {
    var h = bitcast<u32>(key);
    h = (h ^ (h >> 16)) * 0x7FEB352D;
    h = (h ^ (h >> 15)) * 0x846CA68B;
    return h ^ (h >> 16);
}

fn find(query: i32) -> i32 {
    let home = hash(query);
    let mask = arrayLength(&slot_keys) - 1;
    for (var probe = 0u; probe < max_probe; probe++) {
        let slot = (home + probe) & mask;
        let key = slot_keys[slot];
        if key == query {
            return slot_values[slot];
        }
        if key == EMPTY {
            break;
        }
    }
    return NOT_FOUND;
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) id: vec3<u32>) {
    if id.x < arrayLength(&queries) {
        found[id.x] = find(queries[id.x]);
    }
}
