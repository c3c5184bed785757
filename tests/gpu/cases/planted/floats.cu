#define INDEX int i = blockIdx.x * blockDim.x + threadIdx.x
#define DOUBLE INDEX; if (i < n) y[i] = 2 * x[i]

__global__ void right(float* x, float* y, int n) { DOUBLE; }
__global__ void no_tail_guard(float* x, float* y, int n) { INDEX; y[i] = 2 * x[i]; }
__global__ void before_start(float* x, float* y, int n) { DOUBLE; if (i == 0) y[-3] = 0; }
__global__ void adds_zero(float* x, float* y, int n) { DOUBLE; if (i == 0) atomicAdd(&y[n + 5], 0.0f); }
__global__ void copies_guard(float* x, float* y, int n) { DOUBLE; if (i == 0) y[n] = x[n]; }
__global__ void past_input(float* x, float* y, int n) { DOUBLE; if (i == 0) x[n + 9000] = 1; }
__global__ void changes_input(float* x, float* y, int n) { DOUBLE; if (i == 7) x[i] = 0; }
__global__ void skips_last(float* x, float* y, int n) { INDEX; if (i < n - 1) y[i] = 2 * x[i]; }
__global__ void illegal_address(float* x, float* y, int n) { DOUBLE; if (i == 0) y[1LL << 44] = 1; }
__global__ void asserts(float* x, float* y, int n) { DOUBLE; assert(i != 3); }
__global__ void prints(float* x, float* y, int n) { DOUBLE; if (i == 0) printf("n is %d\n", n); }
__global__ void one_more(float* x, float* y, int n, int more) { DOUBLE + more; }
__global__ void wider(float* x, float* y, long long n) { DOUBLE; }
__global__ void float_count(float* x, float* y, float n) { DOUBLE; }
__global__ void integer_for_buffer(float* x, long long y, int n) {}
__global__ void __launch_bounds__(64) small_block(float* x, float* y, int n) { DOUBLE; }
