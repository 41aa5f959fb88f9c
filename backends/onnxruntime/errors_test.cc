#include "assay/backends/onnxruntime/errors.h"

#include <gtest/gtest.h>

namespace assay::ort {
namespace {

TEST(Classify, OnlyWhatItSaysThatItLacksIsUnsupported) {
  EXPECT_EQ(Classify(ORT_NOT_IMPLEMENTED, "no kernel").kind(), ErrorKind::kUnsupported);
  EXPECT_EQ(
      Classify(ORT_FAIL, "Current official support for domain ai.onnx is till opset 25.").kind(),
      ErrorKind::kUnsupported);
  for (const char* gap : {"Batchwise recurrent operations (layout == 1) are not supported.",
                          "LSTM operator does not support double yet",
                          "Unrecognized attribute: left_window_size for operator Attention",
                          "'Cubic' mode only supports:", "Unsupported pooling size."})
    EXPECT_EQ(Classify(ORT_RUNTIME_EXCEPTION, gap).kind(), ErrorKind::kUnsupported) << gap;
  for (const char* fault :
       {"Type Error: Type parameter (T) of Optype (Add) bound to different types",
        "Shape mismatch attempting to re-use buffer."})
    EXPECT_EQ(Classify(ORT_FAIL, fault).kind(), ErrorKind::kBackendFailure) << fault;
}

TEST(Classify, DropsSourceLocations) {
  const std::string message =
      "Failed: /build/onnxruntime/core/a.h:12 void ns::F(std::function<int(T)>) const [with T = "
      "int] n > 0 was false.\n";
  EXPECT_STREQ(Classify(ORT_FAIL, message).what(), "Failed: n > 0 was false.");
}

}  // namespace
}  // namespace assay::ort
