// Which context and device a call uses, and when a device opens and closes.
#include <cstdint>
#include <thread>
#include <utility>

#include "assay/backends/ascend/simulator/tests/runtime_fixture.h"

namespace assay::ascend {
namespace {

using Contexts = Runtime;

TEST_F(Contexts, ANewThreadHasNoContext) {
  const Planned planned(x_, y_);
  std::thread([&] {
    assaySimEnterScope(scope_);
    void* block = nullptr;
    EXPECT_MISUSE(aclrtMalloc(&block, kBytes, kPolicy), ACL_ERROR_RT_CONTEXT_NULL, NO_CONTEXT);
    EXPECT_MISUSE(aclrtSynchronizeStream(stream_), ACL_ERROR_RT_CONTEXT_NULL, NO_CONTEXT);
    EXPECT_MISUSE(aclnnNeg(nullptr, 0, planned.executor, stream_), ACLNN_ERR_RUNTIME_ERROR,
                  NO_CONTEXT);
    // The context brings its scope with it.
    assaySimEnterScope(nullptr);
    ASSERT_OK(aclrtSetCurrentContext(context_));
    EXPECT_MISUSE(aclrtFree(nullptr), ACL_ERROR_INVALID_PARAM, BAD_ARGUMENT);
  }).join();
}

TEST_F(Contexts, StreamsAndMemoryStayWhereTheyBelong) {
  ASSERT_OK(aclrtSetDevice(1));
  ASSERT_OK(aclrtSetDevice(1));
  int32_t device = -1;
  ASSERT_OK(aclrtGetDevice(&device));
  EXPECT_EQ(device, 1);
  EXPECT_MISUSE(aclrtSynchronizeStream(stream_), ACL_ERROR_RT_STREAM_CONTEXT, WRONG_CONTEXT);
  EXPECT_MISUSE(aclrtDestroyStream(stream_), ACL_ERROR_RT_STREAM_CONTEXT, WRONG_CONTEXT);
  EXPECT_MISUSE(Negate(x_, y_, nullptr), ACLNN_ERR_PARAM_INVALID, WRONG_CONTEXT);
  aclrtContext context = nullptr;
  ASSERT_OK(aclrtGetCurrentContext(&context));
  EXPECT_MISUSE(aclrtDestroyContext(context), ACL_ERROR_RT_PARAM_INVALID, BAD_ARGUMENT);

  // A reset frees the default context's streams, once nobody uses the device.
  aclrtStream stream = nullptr;
  int made = 0;
  while (aclrtCreateStream(&stream) == ACL_SUCCESS) ++made;
  EXPECT_EQ(made, 1983);
  ASSERT_OK(aclrtResetDevice(1));
  ASSERT_OK(aclrtMemsetAsync(y_, kBytes, 0, kBytes, stream));
  ASSERT_OK(aclrtResetDevice(1));
  EXPECT_MISUSE(aclrtSynchronizeDevice(), ACL_ERROR_RT_CONTEXT_NULL, NO_CONTEXT);
  ASSERT_OK(aclrtSetDevice(1));
  ASSERT_OK(aclrtSetDevice(1));
  ASSERT_OK(aclrtMemsetAsync(z_, kBytes, 0, kBytes, nullptr));
  ASSERT_OK(aclrtResetDeviceForce(1));
  EXPECT_MISUSE(aclrtResetDevice(1), ACL_ERROR_RT_CONTEXT_NULL, NO_CONTEXT);
  ASSERT_OK(aclrtSetCurrentContext(context_));
  EXPECT_EQ(Read(y_), Floats({0, 0}));
  EXPECT_TRUE(IsPoison(z_));
}

TEST_F(Contexts, TheFirstContextOpensADeviceAndTheLastClosesIt) {
  constexpr int32_t kDevice = 3;
  const auto counts = [](int32_t device) {
    return std::pair(assaySimCountDeviceOpens(device), assaySimCountDeviceCloses(device));
  };
  const auto [opens, closes] = counts(kDevice);
  const auto [all_opens, all_closes] = counts(-1);
  aclrtContext context = nullptr;
  ASSERT_OK(aclrtCreateContext(&context, kDevice));
  ASSERT_OK(aclrtSetDevice(kDevice));
  ASSERT_OK(aclrtDestroyContext(context));
  EXPECT_EQ(counts(kDevice), std::pair(opens + 1, closes));
  ASSERT_OK(aclrtResetDevice(kDevice));
  EXPECT_EQ(counts(kDevice), std::pair(opens + 1, closes + 1));
  for (const int32_t device : {kDevice, kDevice + 1}) {
    ASSERT_OK(aclrtCreateContext(&context, device));
    ASSERT_OK(aclrtDestroyContext(context));
  }
  EXPECT_EQ(counts(kDevice), std::pair(opens + 2, closes + 2));
  EXPECT_EQ(counts(-1), std::pair(all_opens + 3, all_closes + 3));
}

}  // namespace
}  // namespace assay::ascend
