// A kernel test as hardware vendors' suites write them: it finds its files by its own name, and judges itself.

#include <gtest/gtest.h>

#include <cstdlib>
#include <fstream>
#include <vector>

static std::string path(const std::string& file) {
    const auto* test = testing::UnitTest::GetInstance()->current_test_info();
    return std::string("../") + test->test_suite_name() + "." + test->name() + "/" + file;
}

static std::vector<int> read(const std::string& file) {
    std::vector<int> values(8);
    std::ifstream stream(path(file), std::ios::binary);
    EXPECT_TRUE(stream.read(reinterpret_cast<char*>(values.data()), 32).good()) << file;
    return values;
}

TEST(DoubleTest, case_8) {
    std::vector<int> values = read("input1.bin");
    for (int& value : values) value *= std::atoi(std::getenv("FACTOR"));
    std::ofstream(path("output.bin"), std::ios::binary).write(reinterpret_cast<char*>(values.data()), 32);
    EXPECT_EQ(values, read("golden.bin"));
}
