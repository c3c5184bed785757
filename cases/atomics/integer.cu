__global__ void combine(const int* x, const unsigned* flags, int* sums, int* minima, int* maxima, unsigned* ands,
                        unsigned* ors, int* xors, unsigned n, unsigned slots) {
    const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    const unsigned slot = i % slots;
    const int value = x[i];
    const unsigned flag = flags[i];
    atomicAdd(sums + slot, value);
    atomicMin(minima + slot, value);
    atomicMax(maxima + slot, value);
    atomicAnd(ands + slot, ~flag);
    atomicOr(ors + slot, flag);
    atomicXor(xors + slot, value);
}
