// The launch of an operator: its workspace, its overlaps, and how often an executor serves.
#include <cstdint>
#include <string>

#include "assay/backends/ascend/simulator/tests/runtime_fixture.h"

namespace assay::ascend {
namespace {

using Executors = Runtime;

TEST_F(Executors, ReportsASmallWorkspace) {
  const auto flip = [&](void* workspace, uint64_t bytes) {
    return aclnnFlip(workspace, bytes, Planned(x_, y_, /*flip=*/true).executor, stream_);
  };
  const Planned planned(x_, y_, /*flip=*/true);
  const uint64_t bytes = planned.bytes;
  void* workspace = Allocate(bytes, std::string(bytes, 0).data());
  EXPECT_MISUSE(flip(nullptr, 0), ACLNN_ERR_PARAM_INVALID, SMALL_WORKSPACE);
  EXPECT_MISUSE(flip(workspace, bytes - 1), ACLNN_ERR_PARAM_INVALID, SMALL_WORKSPACE);
  EXPECT_MISUSE(flip(Allocate(bytes - 1), bytes), ACLNN_ERR_PARAM_INVALID, SMALL_WORKSPACE);
  EXPECT_MISUSE(flip(nullptr, bytes), ACLNN_ERR_PARAM_NULLPTR, BAD_ARGUMENT);
  ASSERT_OK(aclnnFlip(workspace, bytes, planned.executor, stream_));
  ASSERT_OK(aclrtSynchronizeStream(stream_));
  EXPECT_EQ(Read(y_), Floats({2, 1}));
  EXPECT_TRUE(IsPoison(workspace));
}

TEST_F(Executors, ReportsOverlapsExceptInPlace) {
  const Planned in_place(x_, x_, /*flip=*/true);
  void* workspace = Allocate(in_place.bytes);
  EXPECT_MISUSE(aclnnFlip(workspace, in_place.bytes, in_place.executor, stream_),
                ACLNN_ERR_PARAM_INVALID, BAD_ARGUMENT);
  const Planned in_workspace(workspace, y_, /*flip=*/true);
  EXPECT_MISUSE(aclnnFlip(workspace, in_workspace.bytes, in_workspace.executor, stream_),
                ACLNN_ERR_PARAM_INVALID, BAD_ARGUMENT);
  ASSERT_OK(Negate(x_, x_, stream_));
  ASSERT_OK(aclrtSynchronizeStream(stream_));
  EXPECT_EQ(Read(x_), Floats({-1, -2}));
}

TEST_F(Executors, AnExecutorServesOnce) {
  const Planned planned(x_, y_);
  ASSERT_OK(aclnnNeg(nullptr, 0, planned.executor, stream_));
  EXPECT_MISUSE(aclnnNeg(nullptr, 0, planned.executor, stream_), ACLNN_ERR_PARAM_INVALID,
                REUSED_EXECUTOR);
  EXPECT_MISUSE(aclDestroyAclOpExecutor(planned.executor), ACLNN_ERR_PARAM_INVALID, DOUBLE_FREE);
  const Planned failed(x_, y_);
  EXPECT_MISUSE(aclnnAbs(nullptr, 0, failed.executor, stream_), ACLNN_ERR_PARAM_INVALID,
                BAD_ARGUMENT);
  EXPECT_MISUSE(aclnnNeg(nullptr, 0, failed.executor, stream_), ACLNN_ERR_PARAM_INVALID,
                REUSED_EXECUTOR);
  EXPECT_MISUSE(aclnnNeg(nullptr, 0, nullptr, stream_), ACLNN_ERR_PARAM_NULLPTR, BAD_ARGUMENT);
}

TEST_F(Executors, ARepeatableExecutorCanBeRebound) {
  const Planned planned(x_, y_);
  EXPECT_MISUSE(aclSetInputTensorAddr(planned.executor, 0, planned.in, y_), ACLNN_ERR_PARAM_INVALID,
                BAD_ARGUMENT);
  EXPECT_MISUSE(aclSetAclOpExecutorRepeatable(nullptr), ACLNN_ERR_INNER_NULLPTR, BAD_ARGUMENT);
  ASSERT_OK(aclSetAclOpExecutorRepeatable(planned.executor));
  ASSERT_OK(aclnnNeg(nullptr, 0, planned.executor, stream_));
  ASSERT_OK(aclSetInputTensorAddr(planned.executor, 0, planned.in, y_));
  ASSERT_OK(aclSetOutputTensorAddr(planned.executor, 0, planned.out, x_));
  ASSERT_OK(aclSetTensorAddr(planned.executor, 1, planned.out, z_));
  EXPECT_MISUSE(aclSetTensorAddr(planned.executor, 0, planned.out, z_), ACLNN_ERR_PARAM_INVALID,
                BAD_ARGUMENT);
  ASSERT_OK(aclnnNeg(nullptr, 0, planned.executor, stream_));
  ASSERT_OK(aclDestroyAclOpExecutor(planned.executor));
  ASSERT_OK(aclrtSynchronizeStream(stream_));
  EXPECT_EQ(Read(y_), Floats({-1, -2}));
  EXPECT_EQ(Read(z_), Floats({1, 2}));
}

}  // namespace
}  // namespace assay::ascend
