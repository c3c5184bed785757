template <int Words> __global__ void deep(const int* x, int* y, int n) {
    volatile int stack[Words];
    int i = threadIdx.x;
    if (i < n) {
        stack[x[i]] = x[i];
        y[i] = stack[x[i]];
    }
}
