// Outlasts the case's timeout, but ends by itself.
__global__ void slow(const float* x, float* y, int n) {
    for (int pause = 0; pause < 8000; ++pause) __nanosleep(1000000);
}
