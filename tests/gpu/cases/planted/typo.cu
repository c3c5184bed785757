__global__ void twice(const float* x, float* y, int n) {
    y[0] = 2 * x[index];
}
