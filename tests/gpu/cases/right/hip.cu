#include <hip/hip_fp16.h>
#include <hip/hip_runtime.h>

#include "offset.h"

extern "C" __global__ void shift(const uint8_t* x, uint8_t* y, int n) {
    HIP_DYNAMIC_SHARED(uint8_t, tile)
    int i = hipBlockIdx_x * hipBlockDim_x + hipThreadIdx_x;
    if (i < n) tile[hipThreadIdx_x] = x[i];
    __syncthreads();
    if (i < n) y[i] = tile[hipThreadIdx_x] + offset();
}
