constexpr unsigned kBins = 256;

__global__ void histogram(const unsigned char* data, unsigned* counts, unsigned n) {
    __shared__ unsigned bins[kBins];
    for (unsigned bin = threadIdx.x; bin < kBins; bin += blockDim.x) bins[bin] = 0;
    __syncthreads();
    for (unsigned i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
        atomicAdd(bins + data[i], 1);
    }
    __syncthreads();
    for (unsigned bin = threadIdx.x; bin < kBins; bin += blockDim.x) atomicAdd(counts + bin, bins[bin]);
}
