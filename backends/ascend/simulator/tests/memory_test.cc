// Allocating and copying memory, rightly and wrongly.
#include <cmath>
#include <cstdint>

#include "assay/backends/ascend/simulator/tests/runtime_fixture.h"

namespace assay::ascend {
namespace {

using Memory = Runtime;

TEST_F(Memory, FreshMemoryIsPoisonedAndAligned) {
  EXPECT_TRUE(IsPoison(y_));
  EXPECT_EQ(reinterpret_cast<uintptr_t>(y_) % 64, 0);
  void* pinned = nullptr;
  ASSERT_OK(aclrtMallocHost(&pinned, kBytes));
  EXPECT_TRUE(std::isnan(*static_cast<double*>(pinned)));
  EXPECT_OK(aclrtFreeHost(pinned));
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_DEATH(host_[0] = *static_cast<volatile float*>(x_), "");
  EXPECT_DEATH(host_[0] = *static_cast<volatile float*>(pinned), "");
}

TEST_F(Memory, MemoryRunsOut) {
  size_t room = 0;
  size_t total = 0;
  ASSERT_OK(aclrtGetMemInfo(ACL_HBM_MEM, &room, &total));
  EXPECT_EQ(total - room, 3 * kBytes);
  Allocate(room - 100);
  void* block = nullptr;
  EXPECT_EQ(aclrtMalloc(&block, 101, kPolicy), ACL_ERROR_RT_MEMORY_ALLOCATION);
  ASSERT_OK(aclrtMalloc(&block, 100, kPolicy));
  ASSERT_OK(aclrtFree(block));
  ASSERT_OK(aclrtGetMemInfo(ACL_HBM_MEM, &room, &total));
  EXPECT_EQ(room, 100);
}

TEST_F(Memory, AnAsyncCopyBorrowsOnlyPinnedMemory) {
  void* pinned = nullptr;
  ASSERT_OK(aclrtMallocHost(&pinned, kBytes));
  ASSERT_OK(aclrtMemsetAsync(y_, kBytes, 0, 4, stream_));
  ASSERT_OK(aclrtMemcpyAsync(pinned, kBytes, x_, kBytes, kToHost, stream_));
  EXPECT_TRUE(std::isnan(static_cast<float*>(pinned)[1]));
  ASSERT_OK(aclrtMemcpyAsync(host_, kBytes, y_, kBytes, kToHost, stream_));
  EXPECT_EQ(host_[0], 0);
  EXPECT_TRUE(std::isnan(host_[1]));
  EXPECT_EQ(static_cast<float*>(pinned)[1], 2);

  ASSERT_OK(aclrtMemcpyAsync(y_, kBytes, pinned, kBytes, kToDevice, stream_));
  EXPECT_MISUSE(aclrtFreeHost(pinned), ACL_ERROR_FAILURE, RACE);
  EXPECT_MISUSE(aclrtSynchronizeStream(stream_), ACL_ERROR_RT_AICORE_EXCEPTION, USE_AFTER_FREE);
  EXPECT_MISUSE(aclrtFreeHost(pinned), ACL_ERROR_RT_MEMORY_FREE, DOUBLE_FREE);
}

TEST_F(Memory, ReportsWhatIsOutOfBounds) {
  constexpr aclError kCode = ACL_ERROR_RT_PARAM_INVALID;
  EXPECT_MISUSE(aclrtMemcpy(host_, 4, x_, kBytes, kToHost), kCode, OUT_OF_BOUNDS);
  EXPECT_MISUSE(aclrtMemcpy(host_, 16, x_, 9, kToHost), kCode, OUT_OF_BOUNDS);
  EXPECT_MISUSE(aclrtMemcpy(static_cast<char*>(x_) + 64, 16, host_, 1, kToDevice), kCode,
                OUT_OF_BOUNDS);
  EXPECT_MISUSE(aclrtMemcpyAsync(x_, 16, host_, 16, kToDevice, stream_), kCode, OUT_OF_BOUNDS);
  EXPECT_MISUSE(aclrtMemset(x_, 16, 0, 16), kCode, OUT_OF_BOUNDS);
  EXPECT_MISUSE(aclrtMemset(x_, 4, 0, kBytes), kCode, OUT_OF_BOUNDS);
  EXPECT_MISUSE(Negate(x_, Allocate(4), stream_), ACLNN_ERR_RUNTIME_ERROR, OUT_OF_BOUNDS);
  const int64_t dims[] = {2};
  EXPECT_MISUSE(aclCreateTensor(dims, 1, ACL_FLOAT, nullptr, 1, ACL_FORMAT_ND, dims, 1, x_),
                nullptr, OUT_OF_BOUNDS);
}

TEST_F(Memory, ReportsTheWrongDirection) {
  constexpr aclError kCode = ACL_ERROR_RT_PARAM_INVALID;
  EXPECT_MISUSE(aclrtMemcpy(host_, kBytes, x_, kBytes, kToDevice), kCode, WRONG_DIRECTION);
  EXPECT_MISUSE(aclrtMemcpy(x_, kBytes, host_, kBytes, kToHost), kCode, WRONG_DIRECTION);
  EXPECT_MISUSE(aclrtMemcpyAsync(y_, kBytes, x_, kBytes, kToDevice, stream_), kCode,
                WRONG_DIRECTION);
  EXPECT_MISUSE(aclrtMemset(host_, kBytes, 0, kBytes), kCode, WRONG_DIRECTION);
  EXPECT_MISUSE(aclrtFree(host_), kCode, WRONG_DIRECTION);
  EXPECT_MISUSE(aclrtFreeHost(x_), kCode, WRONG_DIRECTION);
  EXPECT_MISUSE(Negate(host_, y_, stream_), ACLNN_ERR_PARAM_INVALID, WRONG_DIRECTION);
  EXPECT_MISUSE(aclCreateScalar(x_, ACL_FLOAT), nullptr, WRONG_DIRECTION);
  ASSERT_OK(aclrtMemcpy(y_, kBytes, x_, kBytes, ACL_MEMCPY_DEFAULT));
  EXPECT_EQ(Read(y_), Floats({1, 2}));
}

}  // namespace
}  // namespace assay::ascend
