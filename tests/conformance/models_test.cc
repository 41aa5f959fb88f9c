// Whole models with faked weights, and whether their check could notice a fault.
#include <algorithm>

#include "assay/assay.h"
#include "assay/base/files.h"
#include "assay/cases/case_data.h"
#include "assay/checker/values.h"
#include "assay/plugin/registry.h"
#include "assay/plugin/rounded_runs.h"

namespace assay {
namespace {

using ::testing::Not;

// The weights that the faker drew, in the order of their use.
std::vector<std::string> FakedWeights(const Graph& original, const Graph& faked) {
  std::vector<std::string> names;
  for (const Node& node : faked.nodes) {
    for (const std::string& input : node.inputs) {
      const Tensor* weight = faked.FindConstant(input);
      const Tensor* stored = original.FindConstant(input);
      if (weight && (!stored || *stored != *weight)) names.push_back(input);
    }
  }
  return names;
}

// Adds 1 to the weight's first element.
Graph WithOneChange(Graph graph, const std::string& name) {
  Tensor weight = graph.constants.at(name).Clone();
  weight.SetDouble(0, weight.GetDouble(0) + 1);
  graph.constants[name] = weight;
  return graph;
}

Graph BlockAsStored() { return ParseGraph(ReadFile("examples/models/transformer_block.onnxtxt")); }

ASSAY_TEST(TransformerBlock, MatchesAtAnySize, Also("backend", "onnxruntime"), AllModes("level")) {
  const CompiledModel model = BuildModel(FakeWeights(BlockAsStored(), 1));
  for (const Shape& shape : {Shape{1, 1, 64}, Shape{3, 17, 64}})
    EXPECT_THAT(model.Run({{"x", FakeTensor(F32(shape))}}), MatchesReference());
}

ASSAY_TEST(TransformerBlock, NoticesAChangeInEachWeight, Also("backend", "onnxruntime"),
           Only("level", "O3")) {
  const Graph original = BlockAsStored();
  const Graph block = FakeWeights(original, 1);
  const RunResult run = BuildAndRun(block, {.inputs = {{"x", FakeTensor(F32({1, 3, 64}))}}});
  EXPECT_THAT(run, MatchesReference());
  const std::vector<std::string> weights = FakedWeights(original, block);
  EXPECT_EQ(weights.size(), 12);
  for (const std::string& weight : weights) {
    EXPECT_THAT(run, Not(MatchesReference(WithOneChange(block, weight)))) << weight;
  }
}

class OnnxModel : public ::testing::TestWithParam<const char*> {};

TEST_P(OnnxModel, MatchesAndNoticesOneChangedWeight) {
  OutsideMatrix("the oracle's one long run judges every backend");
  const std::vector<CaseSource> cases = FindCases({"onnx:models"});
  ASSERT_EQ(cases.size(), 9);
  const auto source = std::ranges::find(cases, StrCat("light_", GetParam()), &CaseSource::name);
  ASSERT_NE(source, cases.end());
  const Graph original = LoadCase(*source).model.graph();
  const Graph graph = FakeWeights(original, 1);

  const RunResult run = BuildAndRun(graph, {.backend = "llvm_cpu", .level = 3});
  const std::vector<Value> expected = RunOnOracle(graph, run.inputs);
  Host host;
  const auto round =
      RoundedRuns(TestRegistry().GetBackend("reference"), {}, graph, run.inputs, host);
  std::map<int, std::vector<Value>> samples;
  const auto judge = [&](const std::vector<Value>& actual) {
    Evidence evidence{graph, run.inputs, actual, expected, /*from_oracle=*/true};
    evidence.run_rounded = [&](int sample, const std::string& arithmetic) {
      if (!samples.contains(sample)) samples[sample] = round(sample, arithmetic);
      return samples.at(sample);
    };
    return CheckValues(evidence, {});
  };
  const auto on = [&](const char* backend, const Graph& model) {
    const NamedValues inputs = {{graph.inputs.at(0), run.inputs.at(0)}};
    return judge(BuildAndRun(model, {.inputs = inputs, .backend = backend}).outputs);
  };
  for (const Verdict& verdict : {judge(run.outputs), on("onnxruntime", graph), on("ascend", graph)})
    EXPECT_EQ(verdict.kind, Verdict::kPass) << verdict.message;

  // The first layer's is the furthest from the outputs.
  const std::string first = FakedWeights(original, graph).at(0);
  EXPECT_EQ(on("onnxruntime", WithOneChange(graph, first)).kind, Verdict::kFail) << first;
}

#ifdef ASSAY_SLOW_SUITES
constexpr const char* kModels[] = {"bvlc_alexnet", "densenet121", "inception_v1", "inception_v2",
                                   "resnet50",     "vgg19",       "zfnet512"};
#else
constexpr const char* kModels[] = {"shufflenet", "squeezenet"};
#endif

INSTANTIATE_TEST_SUITE_P(All, OnnxModel, ::testing::ValuesIn(kModels),
                         [](const auto& name) { return std::string(name.param); });

}  // namespace
}  // namespace assay
