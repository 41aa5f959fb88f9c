// A test program that fails, for the report's check.
#include <gtest/gtest.h>

#include <cstdio>

namespace {

TEST(Tiling, CoversTheTail) {
  std::puts("what the test printed");
  EXPECT_EQ(100 / 32 * 32, 100);
}

}  // namespace

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  return RUN_ALL_TESTS();
}
