// The sanitizer's checks. `hooks.rs` adds the constants and one hook for each access of the kernel.
//
// Each location has a shadow word that holds the strongest access of the latest epoch (the stretch between
// two barriers). From the top: epoch, kind (3 bits), shared (1), who, site. One `atomicMax` both records an
// access and returns its rival, so of two accesses that conflict, the later always sees the earlier.
//
// Nothing here loops until `finish`, because old llvmpipe rations iterations. A failed check only fills its
// probe, a private variable: llvmpipe runs both sides of a branch, so a report in place would slow every access.

// Kinds of access, weakest first.
const ATOMIC_LOAD = 1u;
const READ = 2u;
const ATOMIC_WRITE = 3u;
// The atomic store that gave a location its first value.
const FIRST_STORE = 4u;
// A plain read and an atomic write by the same party. Either alone would hide the other from a later rival.
const READ_AND_ATOMIC_WRITE = 5u;
const WRITE = 6u;

const NO_PROBE = 0xffffffffu;
const LOCAL_SHIFT = SITE_BITS + LOCAL_BITS;
const LAST_EPOCH = 0xffffffffu >> (LOCAL_SHIFT + 4u);

struct Access {
    kind: u32,
    // Whether it depends on what the location held.
    reads: bool,
    site: u32,
}

// What an access ran into.
struct Seen {
    // The shadow word of an access that races with this one, or 0.
    rival: u32,
    // Whether the rival is in another workgroup.
    far: bool,
    // 0, NEVER_WRITTEN or MAYBE_NOT_YET_WRITTEN.
    unwritten: u32,
    untouched: bool,
}

// One for each storage variable.
struct Region {
    @align(16) length: u32,
    shadow_at: u32,
    shadow_bytes: u32,
    written_at: u32,
    written_bytes: u32,
    // As `written_bytes`, or 0 where reading unwritten bytes is no fault.
    checked_bytes: u32,
}

struct Header {
    launch: u32,
    slots_at: u32,
    tracked_groups: u32,
    workgroup_shadow_at: u32,
    groups: vec3u,
    @align(16) regions: array<Region, REGIONS>,
}

@group(HEADER_AT.x) @binding(HEADER_AT.y) var<uniform> header: Header;
// Zero at the start of a job, kept across its launches and read back at its end.
@group(JOB_AT.x) @binding(JOB_AT.y) var<storage, read_write> job: array<atomic<u32>>;
// Zero at the start of each launch.
@group(SHADOW_AT.x) @binding(SHADOW_AT.y) var<storage, read_write> shadow: array<atomic<u32>>;

var<private> local_index: u32;
var<private> group_index: u32;
var<private> workgroup_epoch: u32;
var<private> storage_epoch: u32;

fn begin(local: u32, group: vec3u) {
    local_index = local;
    group_index = group.x + header.groups.x * (group.y + header.groups.y * group.z);
}

fn workgroup_barrier() {
    workgroup_epoch = min(workgroup_epoch + 1u, LAST_EPOCH);
}

fn storage_barrier() {
    storage_epoch = min(storage_epoch + 1u, LAST_EPOCH);
}

fn advance(offset: u32, index: u32, stride: u32) -> u32 {
    return offset + index * stride;
}

// A probe keeps the first thing that it finds. Its `y` is 0 until then.
fn keep_first(probe: vec2u, found: vec2u) -> vec2u {
    return select(probe, found, probe.y == 0u);
}

fn kinds_conflict(first: u32, second: u32) -> bool {
    let weaker = min(first, second);
    let stronger = max(first, second);
    return (stronger == WRITE)
        | ((stronger == READ_AND_ATOMIC_WRITE) & (weaker >= READ))
        | ((stronger > READ) & (weaker == READ));
}

// Whether two shadow words name different invocations or workgroups.
fn are_of_two(first: u32, second: u32, shift: u32) -> bool {
    return (((first ^ second) & ((1u << shift) - 1u)) >> SITE_BITS) != 0u;
}

fn is_rival(old: u32, mine: u32, shift: u32) -> bool {
    let is_concurrent = ((old ^ mine) >> shift >> 4u) == 0u;
    let is_shared = ((old >> shift) & 1u) != 0u;
    return (old != 0u) & is_concurrent & (are_of_two(old, mine, shift) | is_shared)
        & kinds_conflict((old >> shift >> 1u) & 7u, (mine >> shift >> 1u) & 7u);
}

// `shift` is the width of who and site together.
fn touch(at: u32, shift: u32, epoch: u32, who: u32, access: Access, may_be_first: bool) -> Seen {
    let shared_bit = 1u << shift;
    let mark = (epoch << shift << 4u) | ((who << SITE_BITS) & (shared_bit - 1u)) | access.site;
    let is_store = (access.kind == ATOMIC_WRITE) & !access.reads;
    if is_store & may_be_first {
        atomicCompareExchangeWeak(&shadow[at], 0u, mark | (FIRST_STORE << shift << 1u));
    }
    let mine = mark | (access.kind << shift << 1u);
    var old = atomicMax(&shadow[at], mine);

    var seen = Seen(0u, false, 0u, old == 0u);
    var races = is_rival(old, mine, shift);
    let kind = (old >> shift >> 1u) & 7u;
    let follows_one = (old != 0u) & ((old >> shift >> 4u) == epoch) & ((old & shared_bit) == 0u);
    let is_another = are_of_two(old, mine, shift);
    let is_mixed = (kind < READ_AND_ATOMIC_WRITE) & kinds_conflict(kind, access.kind);
    if (access.kind != WRITE) & follows_one & (is_another | is_mixed) & !races {
        if is_another & (kind == FIRST_STORE) & !is_store {
            seen.unwritten = MAYBE_NOT_YET_WRITTEN;
        } else {
            // The word names one invocation only. If that one writes next, it must learn that it was not alone.
            let shared_word = max(old, mine) | shared_bit;
            let read_mark = select(old, mine, access.kind == READ) & ~(7u << shift << 1u);
            let mixed_word = read_mark | (READ_AND_ATOMIC_WRITE << shift << 1u);
            old = atomicMax(&shadow[at], select(mixed_word, shared_word, is_another));
            races = is_rival(old | select(0u, shared_bit, is_another), mine, shift);
        }
    }
    seen.rival = select(0u, old, races & (epoch != LAST_EPOCH));
    seen.unwritten = select(0u, seen.unwritten, epoch != LAST_EPOCH);
    return seen;
}

fn access_workgroup(inside: bool, word: u32, access: Access) -> Seen {
    var seen = Seen();
    if inside & (group_index < header.tracked_groups) {
        let at = header.workgroup_shadow_at + group_index * WORKGROUP_WORDS + word;
        seen = touch(at, LOCAL_SHIFT, workgroup_epoch, local_index, access, true);
        seen.unwritten = select(seen.unwritten, NEVER_WRITTEN, seen.untouched & access.reads);
    }
    return seen;
}

// One bit for each two bytes says whether any launch of the job has written them.
fn was_unwritten(inside: bool, region: Region, offset: u32, width: u32, access: Access) -> bool {
    let at = region.written_at + offset / 64u;
    let bits = ((1u << (width / 2u)) - 1u) << (offset % 64u / 2u);
    var old = bits;
    if inside & (offset < region.written_bytes) {
        if access.kind >= ATOMIC_WRITE {
            old = atomicOr(&job[at], bits);
        } else {
            old = atomicLoad(&job[at]);
        }
    }
    return ((old & bits) != bits) & (offset < region.checked_bytes);
}

// A storage location has two words: one that tells workgroups apart, which no barrier orders, and one that
// tells a workgroup's invocations apart.
fn access_storage(inside: bool, region: Region, offset: u32, unit: u32, access: Access, is_first: bool) -> Seen {
    var seen = Seen();
    if inside & (offset < region.shadow_bytes) {
        let at = region.shadow_at + offset / unit * 2u;
        seen = touch(at, GROUP_SHIFT, 0u, group_index, access, is_first);
        seen.far = seen.rival != 0u;
        if (seen.rival | seen.unwritten) == 0u {
            seen = touch(at + 1u, LOCAL_SHIFT, storage_epoch, local_index, access, is_first);
        }
    }
    return seen;
}

// `best` is a probe's number and its contents.
fn lower_probe(best: vec3u, first: u32, number: u32, probe: vec2u) -> vec3u {
    return select(best, vec3(number, probe), (probe.y != 0u) & (number >= first));
}

fn report(probe: u32, found: vec2u) {
    let at = header.slots_at + probe * SLOT_WORDS;
    if atomicOr(&job[at], 1u) == 0u {
        atomicStore(&job[at + 1u], header.launch);
        atomicStore(&job[at + 2u], group_index);
        atomicStore(&job[at + 3u], local_index);
        atomicStore(&job[at + 4u], found.x);
        atomicStore(&job[at + 5u], found.y);
    }
}

fn finish() {
    probe_0.y = u32(max(workgroup_epoch, storage_epoch) == LAST_EPOCH);
    depart_from_barriers();
    var first = 0u;
    loop {
        let found = next_probe(first);
        if found.x == NO_PROBE {
            break;
        }
        report(found.x, found.yz);
        first = found.x + 1u;
    }
}
