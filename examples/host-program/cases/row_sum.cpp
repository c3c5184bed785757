// A host program for goldbin's [exec] runner: row_sum ROWS COLUMNS reads x.bin and writes sums.out.bin.
// In a real one, `row_sum` copies to a device, launches the kernel and copies back.

#include <cstdio>
#include <fstream>
#include <string>
#include <vector>

static void row_sum(const float* x, float* sums, size_t rows, size_t columns) {
    for (size_t row = 0; row < rows; ++row) {
        sums[row] = 0;
        for (size_t column = 0; column < columns; ++column) sums[row] += x[row * columns + column];
    }
}

int main(int argc, char** argv) {
    if (argc != 3) {
        std::fprintf(stderr, "usage: row_sum ROWS COLUMNS\n");
        return 2;
    }
    const size_t rows = std::stoul(argv[1]), columns = std::stoul(argv[2]);
    std::vector<float> x(rows * columns), sums(rows);

    std::ifstream input("x.bin", std::ios::binary);
    if (!input.read(reinterpret_cast<char*>(x.data()), x.size() * sizeof(float))) {
        std::fprintf(stderr, "cannot read x.bin\n");
        return 1;
    }
    row_sum(x.data(), sums.data(), rows, columns);
    std::ofstream output("sums.out.bin", std::ios::binary);
    return output.write(reinterpret_cast<const char*>(sums.data()), sums.size() * sizeof(float)).flush() ? 0 : 1;
}
