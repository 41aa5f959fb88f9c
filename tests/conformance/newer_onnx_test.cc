// Models that an ONNX after release 1.22 writes.
#include <gmock/gmock.h>

#include "assay/base/files.h"
#include "assay/base/str_cat.h"
#include "assay/tests/assay_process.h"

namespace assay {
namespace {

using ::testing::HasSubstr;

void ExpectOnOurBackends(int opset, const std::string& graph, Status status,
                         const std::string& message = "") {
  const Workspace here;
  WriteFile(here / "new.onnxtxt",
            StrCat("<ir_version: 14, opset_import: [\"\": ", opset, "]> g ", graph));
  here.Run("assay run new.onnxtxt --backends=reference,llvm_cpu,ascend --opt=0");
  const std::map<std::string, Result> results = here.Results();
  EXPECT_EQ(results.size(), 3) << graph;
  for (const auto& [cell, result] : results) {
    EXPECT_EQ(ToString(result.status), ToString(status)) << cell << ": " << result.message;
    EXPECT_THAT(result.message, HasSubstr(message)) << cell;
  }
}

std::string OfVector(const std::string& nodes) {
  return StrCat("(float[8] x) => (float[8] y) { ", nodes, " }");
}

TEST(NewerOnnx, OperatorsThatHaveNotChangedAreJudged) {
  ExpectOnOurBackends(28, OfVector("a = Softmax(x) b = RMSNormalization(a, x) y = Gelu(b)"),
                      Status::kPass);
}

TEST(NewerOnnx, WhatIsTooNewIsUnsupportedByName) {
  const auto expect = [](int opset, const char* nodes, const char* name) {
    ExpectOnOurBackends(opset, OfVector(nodes), Status::kUnsupported, name);
  };
  expect(28, "y = SwiGLU(x, x)", "operator SwiGLU at opset 28");
  expect(28, "y = Celu(x)", "operator Celu at opset 28");
  expect(29, "y = Relu(x)", "operator Relu at opset 29");
  expect(25, "y = Relu<knee = 1>(x)", "attribute 'knee' of Relu");
  expect(28, "narrow = Cast<to = 27>(x) y = Cast<to = 1>(narrow)", "element type 27");
}

TEST(NewerOnnx, AnInputOfANewTypeIsUnsupported) {
  const Workspace here;
  WriteFile(here / "new.onnxjson", R"({"irVersion": 14, "opsetImport": [{"version": 28}], "graph": {
    "name": "g", "node": [{"opType": "Identity", "input": ["x"], "output": ["y"]}],
    "input": [{"name": "x", "type": {"tensorType": {"elemType": 28}}}], "output": [{"name": "y"}]}})");
  here.Run("assay run new.onnxjson --backends=reference");
  const Result result = here.Results().at("new__reference_O0");
  EXPECT_EQ(result.status, Status::kUnsupported);
  EXPECT_THAT(result.message, HasSubstr("element type 28"));
}

TEST(NewerOnnx, AnOldOpsetHasNoNewAttributes) {
  ExpectOnOurBackends(24, OfVector("y = Relu<knee = 1>(x)"), Status::kError, "knee");
}

TEST(NewerOnnx, AttentionHasWindows) {
  for (const char* call : {"<left_window_size = 1, right_window_size = 0>(q, k, k)",
                           R"(<left_window_size = 2, is_causal = 1>(q, k, k, "", k, k))",
                           R"(<right_window_size = 1>(q, k, k, "", "", "", valid))",
                           "<left_window_size = 0>(k, q, q)"}) {
    ExpectOnOurBackends(25,
                        StrCat("(float[2,2,3,4] q, float[2,2,6,4] k) => (float[2,2,n,4] y) "
                               "<int64[2] valid = {5, 1}> { y = Attention",
                               call, " }"),
                        Status::kPass);
  }
}

}  // namespace
}  // namespace assay
