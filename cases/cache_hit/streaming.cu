__global__ void sum_columns(const float* input, float* sums, unsigned n, unsigned reads) {
    const unsigned id = blockIdx.x * blockDim.x + threadIdx.x;
    if (id >= n) return;
    float sum = 0;
    for (unsigned row = 0; row < reads; ++row) sum += __ldcg(input + row * n + id);
    sums[id] = sum;
}
