#include "assay/checker/similar.h"

#include <cmath>

#include "assay/backends/reference/interpreter.h"
#include "assay/base/expect_error.h"
#include "assay/base/files.h"

namespace assay {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::StartsWith;

std::string WithHead(const std::string& graph) {
  return R"(<ir_version: 10, opset_import: ["": 21]> )" + graph;
}

Tensor Row(const std::vector<double>& numbers, DType dtype = DType::kFloat32) {
  return Tensor::FromDoubles(dtype, {std::ssize(numbers)}, numbers);
}

// Returns "pass", or why not.
std::string Judge(const Value& original, const Value& actual, const Options& options = {}) {
  const Model model =
      Model::FromText(WithHead("g (float[N] x) => (float[N] y) { y = Identity(x) }"));
  const Verdict verdict = CheckSimilar({model, {Row({1})}, {actual}, {{original}}}, options);
  if (verdict.kind == Verdict::kPass) return "pass";
  return (verdict.kind == Verdict::kFail ? "fail: " : "inconclusive: ") + verdict.message;
}

TEST(Similar, EachThresholdCanFailAnOutput) {
  const Tensor original = Row({1, 2, 3, 4});
  EXPECT_EQ(Judge(original, Row({1.1, 1.9, 3.1, 3.9}, DType::kFloat16)), "pass");
  // A cosine cannot see a wrong scale.
  const Tensor scaled = Row({1.25, 2.5, 3.75, 5});
  EXPECT_THAT(Judge(original, scaled), StartsWith("fail: output 'y': not similar to the original: "
                                                  "signal-to-noise 12.0 dB is below 17 dB\n"));
  EXPECT_EQ(Judge(original, scaled, {{{"snr", "12"}}}), "pass");
  EXPECT_THAT(Judge(original, Row({2, 1, 3, 4}), {{{"snr", "0"}}}),
              HasSubstr("cosine 0.9667 is below 0.99\n"));
  EXPECT_EQ(Judge(original, Row({2, 1, 3, 4}), {{{"snr", "0"}, {"cosine", "0.96"}}}), "pass");
}

TEST(Similar, TheLargestElementsMustAgreeUnlessTheyTie) {
  const Tensor swapped = Row({5.1, 5});
  EXPECT_THAT(Judge(Row({5, 5.1}), swapped), HasSubstr("top-1 agreement 0.00 is below 0.8"));
  EXPECT_EQ(Judge(Row({5, 5.1}), swapped, {{{"top_k", "0"}}}), "pass");
  EXPECT_EQ(Judge(Row({5, 5}), swapped), "pass");
  const Tensor original = Row({5, 5.1, 5, 5.1}).Reshaped({2, 2});
  const Tensor half = Row({5, 5.1, 5.1, 5}).Reshaped({2, 2});
  EXPECT_THAT(Judge(original, half), HasSubstr("agreement 0.50"));
  EXPECT_EQ(Judge(original, half, {{{"agreement", "0.5"}}}), "pass");
  const Dims image = {1, 1, 2, 2};
  EXPECT_EQ(Judge(original.Reshaped(image), half.Reshaped(image)), "pass");
  EXPECT_THAT(Judge(original.Reshaped(image), half.Reshaped(image), {{{"top_k", "1"}}}),
              HasSubstr("agreement 0.50"));
}

TEST(Similar, NanNeverPasses) {
  const Options lax = {{{"cosine", "-1"}, {"snr", "-300"}, {"agreement", "0"}}};
  EXPECT_THAT(Judge(Row({1, 2}), Row({1, NAN}), lax), AllOf(StartsWith("fail"), HasSubstr("[1]")));
  EXPECT_THAT(Judge(Row({1, 2}), Row({1, INFINITY}), lax), StartsWith("fail"));
  EXPECT_THAT(Judge(Row({1, NAN}), Row({1, NAN}), lax), StartsWith("inconclusive"));
  EXPECT_EQ(Judge(Row({1, -INFINITY}), Row({1, -INFINITY})), "pass");
  EXPECT_EQ(Judge(Row({0, 0}), Row({0, 0})), "pass");
  EXPECT_THAT(Judge(Row({1, 2}), Row({0, 0})), StartsWith("fail"));
  EXPECT_THAT(Judge(Row({0, 0}), Row({1, 1})), StartsWith("fail"));
}

TEST(Similar, LabelsAreEqualOrNotAndShapesMustMatch) {
  const auto labels = [](const std::vector<double>& numbers) {
    return Row(numbers, DType::kInt64);
  };
  EXPECT_THAT(Judge(labels({900, 901}), labels({900, 902})), HasSubstr("agreement 0.50"));
  EXPECT_EQ(Judge(labels({1, 2, 3, 4, 5}), labels({1, 2, 3, 4, 900})), "pass");
  EXPECT_THAT(Judge(Row({1, 2}), Row({1, 2}).Reshaped({1, 2})), HasSubstr("wrong shape"));
  EXPECT_THAT(Judge(TensorList{Row({1}), Row({1})}, TensorList{Row({1}), Row({2})}),
              HasSubstr("item 1: not similar"));
}

TEST(Similar, RefusesThresholdsOutOfRange) {
  for (const auto& [key, text] : {std::pair("cosine", "1.5"),
                                  {"snr", "nan"},
                                  {"top_k", "-1"},
                                  {"agreement", "80"},
                                  {"original", ""}})
    EXPECT_ERROR(Judge(Row({1}), Row({1}), {{{key, text}}}), kInvalidInput, key);
}

class SimilarToAnOriginal : public ::testing::Test {
 protected:
  // The reference interpreter stands for the backend.
  static Evidence Ran(const std::string& graph, const Tensor& input = Row({-3, -2, 1, 2.5})) {
    Evidence evidence{Model::FromText(WithHead(graph)), {input}};
    evidence.actual = reference::Evaluate(evidence.model.graph(), evidence.inputs);
    evidence.run_graph = reference::Evaluate;
    return evidence;
  }

  Verdict Check(const std::string& original, const Evidence& evidence) const {
    WriteFile(folder_ / "model.onnx", Model::FromText(WithHead(original)).SelfContainedBytes());
    return CheckSimilar(evidence, {{{"original", folder_.path()}}});
  }

  // The Relu has gone, and the value before it has its name.
  static std::string Quantised(const std::string& second_scale) {
    return "g (float[4] x) => (float[4] y) <float s = {0.02}, float t = {" + second_scale + R"(}> {
      r = Neg(x)
      rq = QuantizeLinear(r, s)
      r_DequantizeLinear_Output = DequantizeLinear(rq, s)
      e = Exp(r_DequantizeLinear_Output)
      eq = QuantizeLinear(e, t)
      restored = DequantizeLinear(eq, t)
      y = Sqrt(restored) })";
  }

  static constexpr char kFloat[] =
      "g (float[4] x) => (float[4] y) { n = Neg(x) r = Relu(n) e = Exp(r) y = Sqrt(e) }";
  TemporaryFolder folder_;
};

TEST_F(SimilarToAnOriginal, ARangeThatClipsIsFoundThroughTheQuantisersNames) {
  const Verdict good = Check(kFloat, Ran(Quantised("0.1")));
  EXPECT_EQ(good.kind, Verdict::kPass) << good.message;
  ASSERT_EQ(good.accuracy.size(), 1);
  EXPECT_EQ(good.accuracy[0].op, "Sqrt");
  EXPECT_NEAR(good.accuracy[0].bound, 0.141, 0.001);

  const Verdict clipped = Check(kFloat, Ran(Quantised("0.02")));
  EXPECT_EQ(clipped.kind, Verdict::kFail);
  EXPECT_EQ(clipped.wrong_value, "restored");
  EXPECT_THAT(clipped.message, HasSubstr("part at DequantizeLinear -> 'restored': cosine"));
  ASSERT_EQ(clipped.accuracy.size(), 4);
  EXPECT_EQ(clipped.accuracy[1].value, "r_DequantizeLinear_Output");
  EXPECT_GT(clipped.accuracy[1].signal_to_noise, 60);
}

TEST_F(SimilarToAnOriginal, ADifferenceThatHealsIsNotBlamed) {
  const auto model = [](const char* first, const char* last) {
    return StrCat("g (float[4] x) => (float[4] y) { a = ", first, "(x) b = Abs(a) c = ", last,
                  "(b) y = Neg(c) }");
  };
  EXPECT_EQ(Check(model("Identity", "Exp"), Ran(model("Neg", "Sqrt"))).wrong_value, "c");
}

TEST_F(SimilarToAnOriginal, WithoutAPathTheBackendPartsFromTheCasesOwnModel) {
  Evidence evidence = Ran(kFloat);
  evidence.expected = evidence.actual;
  evidence.run_graph = [](Graph graph, std::span<const Value> inputs) {
    graph.nodes.at(1).op = "Abs";
    return reference::Evaluate(graph, inputs);
  };
  evidence.actual = evidence.run_graph(evidence.model.graph(), evidence.inputs);
  EXPECT_EQ(CheckSimilar(evidence, {}).wrong_value, "r");

  evidence.run_graph = [](const Graph&, std::span<const Value>) -> std::vector<Value> {
    throw Unsupported("too many outputs");
  };
  const Verdict verdict = CheckSimilar(evidence, {});
  EXPECT_EQ(verdict.kind, Verdict::kFail);
  EXPECT_THAT(verdict.message, HasSubstr("is not known: too many outputs"));
}

TEST_F(SimilarToAnOriginal, InputsAndOutputsGoByName) {
  const Evidence half =
      Ran("g (float16[2] x) => (float16[2] y) { y = Exp(x) }", Row({1, 2}, DType::kFloat16));
  EXPECT_EQ(
      Check("g (float[2] x) => (float[2] z, float[2] y) { z = Neg(x) y = Exp(x) }", half).kind,
      Verdict::kPass);
  EXPECT_ERROR(Check("g (float[2] w) => (float[2] y) { y = Exp(w) }", half), kUnavailable,
               "lacks the original's input 'w'");
  EXPECT_ERROR(Check("g (float[3] x) => (float[3] y) { y = Exp(x) }", half), kUnavailable,
               "is float32[3]");
  EXPECT_ERROR(Check("g (float[2] x) => (float[2] z) { z = Exp(x) }", half), kUnavailable,
               "no output 'y'");
  WriteFile(folder_ / "bad.onnx", "\xff\xff");
  EXPECT_ERROR(CheckSimilar(half, {{{"original", folder_ / "bad.onnx"}}}), kInvalidInput,
               "bad.onnx");
}

}  // namespace
}  // namespace assay
