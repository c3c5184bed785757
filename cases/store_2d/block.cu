using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned;
using u64 = unsigned long long;

// PTX's cache operators for stores: write back, cache in L2 only, and write through.
enum class Policy { wb, cg, wt };

template <Policy P, typename T>
__device__ void store(T* address, T value) {
    if constexpr (P == Policy::wb) __stwb(address, value);
    if constexpr (P == Policy::cg) __stcg(address, value);
    if constexpr (P == Policy::wt) __stwt(address, value);
}

template <typename T, Policy P>
__global__ void store_block(T* surfaces, u64 first, int bw, int bh, int w, int h, int pitch, int x, int y) {
    const u64 offset = u64(blockIdx.x * blockDim.x + threadIdx.x) * h * pitch;
    for (int row = max(y, 0); row < min(y + bh, h); ++row) {
        for (int col = max(x, 0); col < min(x + bw, w); ++col) {
            const int in_block = (row - y) * bw + col - x;
            store<P>(surfaces + offset + row * pitch + col, T(first + offset + in_block));
        }
    }
}
