// Apart from `right`, each kernel has a fault that its output does not show.
#define INDEX int i = blockIdx.x * blockDim.x + threadIdx.x

__global__ void right(const int* x, int* y, int n) {
    INDEX;
    if (i < n) y[i] = x[i];
}

__global__ void reads_past_end(const int* x, int* y, int n) {
    INDEX;
    if (i < n) y[i] = x[i];
    if (i == 99) (void)*(const volatile int*)&x[n + 2];
}

__global__ void reads_output(const int* x, int* y, int n) {
    INDEX;
    if (i == 5) (void)*(volatile int*)&y[i];
    if (i < n) y[i] = x[i];
}

__global__ void races(const int* x, int* y, int n) {
    __shared__ volatile int last;
    INDEX;
    last = i;
    if (i < n && last >= 0) y[i] = x[i];
}
