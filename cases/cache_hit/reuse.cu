template <unsigned Size, unsigned Reads>
__global__ void sum_window(const float* input, float* sums, unsigned n) {
    const unsigned id = blockIdx.x * blockDim.x + threadIdx.x;
    if (id >= n) return;
    float sum = 0;
    // __ldcg passes L1 by, so that L2 sees every read.
    for (unsigned i = 0; i < Reads; ++i) sum += __ldcg(input + (id + i) % Size);
    sums[id] = sum;
}
