#include "assay/backends/onnxruntime/errors.h"

#include <gtest/gtest.h>

namespace assay::ort {
namespace {

TEST(Classify, OnlyAMissingKernelTypeOrOpsetIsUnsupported) {
  EXPECT_EQ(Classify(ORT_NOT_IMPLEMENTED, "no kernel").kind(), ErrorKind::kUnsupported);
  EXPECT_EQ(
      Classify(ORT_FAIL, "Current official support for domain ai.onnx is till opset 25.").kind(),
      ErrorKind::kUnsupported);
  EXPECT_EQ(Classify(ORT_RUNTIME_EXCEPTION, "layout == 1 is not supported").kind(),
            ErrorKind::kBackendFailure);
}

TEST(Classify, DropsSourceLocations) {
  const std::string message =
      "Failed: /build/onnxruntime/core/a.h:12 void ns::F(std::function<int(T)>) const [with T = "
      "int] n > 0 was false.\n";
  EXPECT_STREQ(Classify(ORT_FAIL, message).what(), "Failed: n > 0 was false.");
}

}  // namespace
}  // namespace assay::ort
