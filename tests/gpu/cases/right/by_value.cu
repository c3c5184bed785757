#include <algorithm>
#include <cmath>
#include <cstdint>
#include <inttypes.h>
#include <limits>
#include <stdbool.h>
#include <type_traits>
#include <utility>

struct Settings {
    float gain;
    std::int32_t n;
};

__global__ void roots(const float* x, float* y, Settings settings, bool negate) {
    static_assert(std::is_same<decltype(std::sqrt(x[0])), float>::value, "the overload for float");
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= settings.n) return;
    float root = std::min(std::sqrt(std::fabs(x[i])), std::numeric_limits<float>::max());
    y[i] = (negate ? -root : root) * settings.gain;
}
