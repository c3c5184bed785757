// One workgroup per row.

const LANES = 64u;

override cols: u32;

@group(0) @binding(0) var<storage, read> x: array<f32>;
@group(0) @binding(1) var<storage, read_write> y: array<f32>;

// The largest value so far, and the sum of exp(value - peak).
struct Partial {
    peak: f32,
    sum: f32,
}

var<workgroup> partials: array<Partial, LANES>;

fn merge(a: Partial, b: Partial) -> Partial {
    let peak = max(a.peak, b.peak);
    return Partial(peak, a.sum * exp(a.peak - peak) + b.sum * exp(b.peak - peak));
}

@compute @workgroup_size(LANES)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) lane: u32) {
    let start = group.x * cols;
    var own = Partial(x[start], 0);
    for (var col = lane; col < cols; col += LANES) {
        own = merge(own, Partial(x[start + col], 1));
    }
    partials[lane] = own;
    workgroupBarrier();

    for (var half = LANES / 2; half > 0; half /= 2) {
        if lane < half {
            partials[lane] = merge(partials[lane], partials[lane + half]);
        }
        workgroupBarrier();
    }

    let row = partials[0];
    for (var col = lane; col < cols; col += LANES) {
        y[start + col] = exp(x[start + col] - row.peak) / row.sum;
    }
}
