template <unsigned Elems>
__global__ void walk(const int* input, unsigned long long* sum, unsigned n) {
    // Without volatile, the compiler may keep the last slot in a register and drop the array.
    volatile int stack[Elems];
    unsigned long long total = 0;
    for (unsigned i = 0; i < n; ++i) {
        const unsigned slot = i % Elems;
        stack[slot] = input[i] + (slot == 0 ? 1 : stack[slot - 1]);
        total += stack[slot];
    }
    *sum = total;
}
