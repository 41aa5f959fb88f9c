// Which arguments the runtime refuses, and what a descriptor keeps of them.
#include <cstdint>
#include <vector>

#include "assay/backends/ascend/simulator/tests/runtime_fixture.h"

namespace assay::ascend {
namespace {

using Arguments = Runtime;

TEST_F(Arguments, ChecksArgumentsInTheDocumentedOrder) {
  void* block = nullptr;
  constexpr aclError kCode = ACL_ERROR_INVALID_PARAM;
  EXPECT_MISUSE(aclrtMalloc(&block, 0, kPolicy), kCode, BAD_ARGUMENT);
  EXPECT_MISUSE(aclrtMallocHost(&block, 0), kCode, BAD_ARGUMENT);
  EXPECT_MISUSE(aclrtSetDevice(64), ACL_ERROR_RT_INVALID_DEVICEID, BAD_ARGUMENT);
  EXPECT_OK(aclrtMemcpy(nullptr, 0, nullptr, 0, kToHost));
  EXPECT_MISUSE(aclrtMemcpy(nullptr, 0, x_, 4, kToHost), kCode, BAD_ARGUMENT);
  EXPECT_MISUSE(aclrtMemcpy(y_, 0, x_, 4, ACL_MEMCPY_INNER_DEVICE_TO_DEVICE), kCode, BAD_ARGUMENT);
  EXPECT_MISUSE(aclrtMemcpyAsync(host_, 4, host_ + 1, 4, ACL_MEMCPY_HOST_TO_HOST, stream_),
                ACL_ERROR_RT_FEATURE_NOT_SUPPORT, BAD_ARGUMENT);
  EXPECT_MISUSE(Negate(static_cast<char*>(Allocate(64)) + 16, y_, stream_), ACLNN_ERR_PARAM_INVALID,
                BAD_ARGUMENT);
  EXPECT_MISUSE(Describe(x_, -1), nullptr, BAD_ARGUMENT);
  const int64_t dims[] = {2};
  const int64_t back[] = {-1};
  EXPECT_MISUSE(aclCreateTensor(dims, 1, ACL_FLOAT, back, 1, ACL_FORMAT_ND, dims, 1, x_), nullptr,
                BAD_ARGUMENT);
  EXPECT_MISUSE(aclCreateTensor(nullptr, 1, ACL_FLOAT, nullptr, 0, ACL_FORMAT_ND, dims, 1, x_),
                nullptr, BAD_ARGUMENT);
  EXPECT_EQ(aclGetRecentErrMsg(), nullptr);
  EXPECT_EQ(aclInit(nullptr), ACL_ERROR_REPEAT_INITIALIZE);
}

TEST_F(Arguments, ATensorTellsItsShape) {
  const int64_t dims[] = {2, 3};
  const int64_t storage = 6;
  aclTensor* tensor =
      aclCreateTensor(dims, 2, ACL_BF16, nullptr, 0, ACL_FORMAT_ND, &storage, 1, x_);
  std::vector<int64_t> told;
  for (const auto get : {aclGetViewShape, aclGetViewStrides, aclGetStorageShape}) {
    int64_t* values = nullptr;
    uint64_t count = 0;
    ASSERT_OK(get(tensor, &values, &count));
    told.insert(told.end(), values, values + count);
    delete[] values;
  }
  EXPECT_EQ(told, std::vector<int64_t>({2, 3, 3, 1, 6}));
  EXPECT_EQ(aclDataTypeSize(ACL_BF16), 2);
  EXPECT_OK(aclDestroyTensor(tensor));
}

}  // namespace
}  // namespace assay::ascend
