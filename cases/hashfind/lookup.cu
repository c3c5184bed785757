// One thread per query of a Rows x Cols tile.

constexpr int kEmpty = -2147483647 - 1;
constexpr int kNotFound = -1;

__device__ unsigned hash(int key) {
    unsigned h = key;
    h = (h ^ (h >> 16)) * 0x7FEB352Du;
    h = (h ^ (h >> 15)) * 0x846CA68Bu;
    return h ^ (h >> 16);
}

template <unsigned Rows, unsigned Cols, unsigned Cap, unsigned MaxProbe>
__global__ void lookup(const int* __restrict__ slot_keys, const int* __restrict__ slot_values,
                       const int* __restrict__ queries, int* __restrict__ found) {
    static_assert((Cap & (Cap - 1)) == 0, "the capacity must be a power of two");
    const unsigned col = blockIdx.x * blockDim.x + threadIdx.x;
    const unsigned row = blockIdx.y * blockDim.y + threadIdx.y;
    if (row >= Rows || col >= Cols) return;

    const int query = queries[row * Cols + col];
    const unsigned home = hash(query);
    int value = kNotFound;
    for (unsigned probe = 0; probe < MaxProbe; ++probe) {
        const unsigned slot = (home + probe) & (Cap - 1);
        const int key = slot_keys[slot];
        if (key == query) value = slot_values[slot];
        if (key == query || key == kEmpty) break;
    }
    found[row * Cols + col] = value;
}
