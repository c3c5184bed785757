#include <cstdint>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

using f16 = __half;
using bf16 = __nv_bfloat16;
using f32 = float;
using f64 = double;

namespace demo {
template <class T, int Repeats> __global__ void scale(const T* x, T* y, T factor, const T* bias, int64_t n) {
    int64_t i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n) return;
    T value = x[i];
    for (int repeat = 0; repeat < Repeats; ++repeat) value = value * factor;
    y[i] = bias ? value + bias[i] : value;
}
}
