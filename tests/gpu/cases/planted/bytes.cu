__global__ void stray(const unsigned char* x, unsigned char* y, int value, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = x[i];
    if (i == 0) y[n] = value;
}
