// Leaks, double frees and uses after a free, of each kind of resource.
#include "assay/backends/ascend/simulator/tests/runtime_fixture.h"

namespace assay::ascend {
namespace {

using Lifetimes = Runtime;

TEST_F(Lifetimes, ListsLeaksOfEveryKind) {
  AssaySimScope* inner = assaySimOpenScope();
  aclrtContext context = nullptr;
  aclrtStream stream = nullptr;
  aclrtEvent event = nullptr;
  void* device = nullptr;
  void* pinned = nullptr;
  ASSERT_OK(aclrtCreateContext(&context, 0));
  ASSERT_OK(aclrtCreateStream(&stream));
  ASSERT_OK(aclrtCreateEvent(&event));
  ASSERT_OK(aclrtMalloc(&device, 100, kPolicy));
  ASSERT_OK(aclrtMallocHost(&pinned, 10));
  const Planned planned(x_, y_);
  EXPECT_STREQ(assaySimListLeaks(inner),
               "leak: device memory of 100 bytes\nleak: host memory of 10 bytes\nleak: context\n"
               "leak: stream\nleak: event\nleak: aclTensor of shape [2]\n"
               "leak: aclTensor of shape [2]\nleak: aclIntArray [0]\nleak: executor of aclnnNeg\n");
  EXPECT_EQ(assaySimCountLeaks(inner, ASSAY_SIM_HANDLE), 3);
  EXPECT_EQ(assaySimCountLeaks(inner, ASSAY_SIM_DEVICE_MEMORY), 1);
  EXPECT_EQ(assaySimCountLeaks(scope_, ASSAY_SIM_DEVICE_MEMORY), 4);
  EXPECT_OK(aclDestroyAclOpExecutor(planned.executor));
  EXPECT_OK(aclrtFreeHost(pinned));
  EXPECT_OK(aclrtFree(device));
  EXPECT_OK(aclrtDestroyEvent(event));
  EXPECT_OK(aclrtDestroyStream(stream));
  EXPECT_OK(aclrtDestroyContext(context));
  assaySimCloseScope(inner);
}

TEST_F(Lifetimes, ReportsDoubleFrees) {
  void* block = nullptr;
  ASSERT_OK(aclrtMalloc(&block, kBytes, kPolicy));
  ASSERT_OK(aclrtFree(block));
  Allocate(kBytes);
  EXPECT_MISUSE(aclrtFree(block), ACL_ERROR_RT_MEMORY_FREE, DOUBLE_FREE);

  aclrtStream stream = nullptr;
  ASSERT_OK(aclrtCreateStream(&stream));
  ASSERT_OK(aclrtDestroyStream(stream));
  EXPECT_MISUSE(aclrtDestroyStream(stream), ACL_ERROR_RT_INVALID_HANDLE, DOUBLE_FREE);

  const aclTensor* members[] = {Describe(x_), Describe(y_)};
  ASSERT_OK(aclDestroyTensorList(aclCreateTensorList(members, 2)));
  EXPECT_MISUSE(aclDestroyTensor(members[1]), ACLNN_ERR_PARAM_INVALID, DOUBLE_FREE);
  members[0] = members[1] = Describe(x_);
  EXPECT_MISUSE(aclDestroyTensorList(aclCreateTensorList(members, 2)), ACLNN_ERR_PARAM_INVALID,
                DOUBLE_FREE);
  const aclScalar* scalar = aclCreateScalar(host_, ACL_FLOAT);
  ASSERT_OK(aclDestroyScalarList(aclCreateScalarList(&scalar, 1)));
  EXPECT_MISUSE(aclDestroyScalar(scalar), ACLNN_ERR_PARAM_INVALID, DOUBLE_FREE);
}

TEST_F(Lifetimes, ReportsUseAfterFree) {
  void* block = nullptr;
  ASSERT_OK(aclrtMalloc(&block, kBytes, kPolicy));
  ASSERT_OK(Negate(x_, block, stream_));
  EXPECT_MISUSE(aclrtFree(block), ACL_ERROR_FAILURE, RACE);
  EXPECT_MISUSE(aclrtSynchronizeStream(stream_), ACL_ERROR_RT_AICORE_EXCEPTION, USE_AFTER_FREE);
  EXPECT_MISUSE(Negate(block, y_, stream_), ACLNN_ERR_RUNTIME_ERROR, USE_AFTER_FREE);
  EXPECT_MISUSE(aclrtMemcpy(host_, kBytes, block, kBytes, kToHost), ACL_ERROR_RT_PARAM_INVALID,
                USE_AFTER_FREE);

  aclOpExecutor* without_descriptors = Planned(x_, y_).executor;
  EXPECT_MISUSE(aclnnNeg(nullptr, 0, without_descriptors, stream_), ACLNN_ERR_PARAM_INVALID,
                USE_AFTER_FREE);

  const Planned flip(x_, y_, /*flip=*/true);
  ASSERT_OK(aclrtMalloc(&block, flip.bytes, kPolicy));
  ASSERT_OK(aclnnFlip(block, flip.bytes, flip.executor, stream_));
  EXPECT_MISUSE(aclrtFree(block), ACL_ERROR_FAILURE, RACE);
  EXPECT_MISUSE(aclrtSynchronizeDevice(), ACL_ERROR_RT_AICORE_EXCEPTION, USE_AFTER_FREE);
}

}  // namespace
}  // namespace assay::ascend
