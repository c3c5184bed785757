constexpr int kLanes = 16;
constexpr float kAddend = 0.5f;

// Asks L2 to keep the line, since every thread comes back to it. Cache hints came with sm_80.
__device__ void add_with_cache_hint(float* address, float value) {
#if __CUDA_ARCH__ >= 800
    unsigned long long policy;
    asm("createpolicy.fractional.L2::evict_last.b64 %0, 1.0;" : "=l"(policy));
    asm volatile("red.global.add.L2::cache_hint.f32 [%0], %1, %2;"
                 :
                 : "l"(__cvta_generic_to_global(address)), "f"(value), "l"(policy)
                 : "memory");
#else
    atomicAdd(address, value);
#endif
}

__device__ void add_by_exchange(float* address, float value) {
    unsigned* bits = reinterpret_cast<unsigned*>(address);
    // A wrong first guess costs one round, and the exchange returns what is really there.
    unsigned seen = 0, expected;
    do {
        expected = seen;
        seen = atomicCAS(bits, expected, __float_as_uint(__uint_as_float(expected) + value));
    } while (seen != expected);
}

__global__ void add_native(float* a, float* c) {
    for (int lane = 0; lane < kLanes; ++lane) {
        atomicAdd(a + lane, kAddend);
        if (lane % 2 == 1) add_with_cache_hint(c + lane, kAddend);
    }
}

__global__ void add_exchange(float* a, float* c) {
    for (int lane = 0; lane < kLanes; ++lane) {
        add_by_exchange(a + lane, kAddend);
        if (lane % 2 == 1) add_by_exchange(c + lane, kAddend);
    }
}
