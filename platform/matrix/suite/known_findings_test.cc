#include "assay/matrix/suite/known_findings.h"

#include <gtest/gtest.h>

namespace assay {
namespace {

Cause CauseWith(Status status, const char* needs, const char* error = "") {
  return {.tool = "tool", .status = status, .needs = NodePattern::Parse(needs), .error = error};
}

TEST(AreOneBug, JoinsTheFormsOfAnAccessBeyondATensor) {
  const Cause wrong = CauseWith(Status::kFail, "reductions axes");
  const auto crash = [](const char* needs, const char* error = "died of SIGSEGV while running") {
    return CauseWith(Status::kCrash, needs, error);
  };
  EXPECT_TRUE(AreOneBug(wrong, crash("ReduceL1 axes float64")));
  EXPECT_TRUE(AreOneBug(crash("ReduceL1 axes", "died of SIGSEGV while compiling"), wrong));
  EXPECT_FALSE(AreOneBug(wrong, crash("ReduceL1 axes", "died of SIGABRT while running")));
  EXPECT_FALSE(AreOneBug(wrong, crash("ReduceL1 keepdims")));
  EXPECT_FALSE(AreOneBug(wrong, CauseWith(Status::kFail, "reductions axes float64")));
  EXPECT_FALSE(AreOneBug(CauseWith(Status::kFail, "Conv"), crash("Conv")));
}

TEST(AreOneBug, LetsOnlyTheLaterErrorNeedMore) {
  const Cause alone = CauseWith(Status::kError, "MatMul", "no kernel");
  const Cause fused = CauseWith(Status::kError, "Add & MatMul", "no kernel");
  EXPECT_TRUE(AreOneBug(alone, fused));
  EXPECT_FALSE(AreOneBug(fused, alone));
  EXPECT_FALSE(AreOneBug(alone, CauseWith(Status::kError, "MatMul", "no layout")));
}

}  // namespace
}  // namespace assay
