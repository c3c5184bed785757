// Shared by the steps, and zero again at the start of every run.
__device__ int rounds;

__global__ void advance(const int* from, int* to, int round, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) to[i] = from[i] + round;
    if (i == 0) rounds += 1;
}

__global__ void finish(const int* from, int* y, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = from[i] * rounds;
}
