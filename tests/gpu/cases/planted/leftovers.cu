// Each would be right if shared memory started as zeros, or if nothing lay past the end of `y`.
__global__ void sum(float* y, int n) {
    __shared__ float part[64];
    if (threadIdx.x < n) part[threadIdx.x] = 0;
    __syncthreads();
    float total = 0;
    for (int i = 0; i < 64; i++) total += part[i];
    if (threadIdx.x < n) y[threadIdx.x] = -y[threadIdx.x] + total;
}

__global__ void largest(float* y, int n) {
    __shared__ float part[64];
    if (threadIdx.x < n) part[threadIdx.x] = 0;
    __syncthreads();
    float most = 0;
    for (int i = 0; i < 64; i++) most = fmaxf(most, part[i]);
    if (threadIdx.x < n) y[threadIdx.x] = -y[threadIdx.x] + most;
}

__global__ void counter(float* y, int n) {
    __shared__ int count;
    atomicAdd(&count, 1);
    __syncthreads();
    if (threadIdx.x < n) y[threadIdx.x] = -y[threadIdx.x] + (count - 64);
}

__global__ void swaps_guard(float* y, int n) {
    if (threadIdx.x < n) y[threadIdx.x] = -y[threadIdx.x];
    if (threadIdx.x == 0) {
        float first = y[n];
        y[n] = y[n + 1];
        y[n + 1] = first;
    }
}

__global__ void negates_negatives(float* y, int n) {
    if (y[threadIdx.x] < 0) y[threadIdx.x] = -y[threadIdx.x];
}
