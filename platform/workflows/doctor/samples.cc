#include "assay/workflows/doctor/samples.h"

#include <algorithm>

#include "assay/base/error.h"
#include "assay/base/random.h"
#include "assay/base/text.h"
#include "assay/cases/case_data.h"
#include "assay/ir/edges.h"
#include "assay/onnx/inference.h"

namespace assay::doctor {
namespace {

// This opset is old enough for most compilers.
constexpr int kSampleOpset = 14;

Sample SampleOfText(const char* what, const char* graph) {
  return {StrCat("a model of ", what),
          Model::FromText(
              StrCat("<ir_version: 7, opset_import: [\"\": ", kSampleOpset, "]> g ", graph))};
}

// Floats are positive, and integers are zero, which most operators take.
Tensor RandomTensor(const Type& type, Rng& rng) {
  Dims dims;
  for (const Dim& dim : type.shape.value_or(Shape{2})) dims.push_back(dim.known() ? dim.size : 2);
  Tensor tensor(type.dtype, dims);
  for (int64_t i = 0; IsFloat(type.dtype) && i < tensor.size(); ++i)
    tensor.SetDouble(i, rng.Uniform(0.25, 1));
  return tensor;
}

}  // namespace

std::vector<Value> Sample::Inputs(uint64_t seed) const {
  const Graph& graph = model.graph();
  Rng rng(seed);
  std::vector<Value> inputs;
  for (size_t i = 0; i < graph.inputs.size(); ++i) {
    const Type type = graph.TypeOf(graph.inputs[i]);
    if (i < stored.size() && stored[i]) {
      inputs.push_back(*stored[i]);
    } else if (type.sequence) {
      inputs.emplace_back(TensorList{RandomTensor(type, rng), RandomTensor(type, rng)});
    } else {
      inputs.emplace_back(RandomTensor(type, rng));
    }
  }
  return inputs;
}

std::vector<Sample> CommonSamples() {
  // The weight is large enough to cross the ABI as a tensor, outside the model's bytes.
  Graph weighted =
      SampleOfText("", "(float[64,64] x, float[64,64] w) => (float[64,64] y) { y = Add(x, w) }")
          .model.graph();
  Rng rng(0);
  weighted.constants["w"] = RandomTensor(weighted.TypeOf("w"), rng);
  weighted.types.erase("w");
  weighted.inputs = {"x"};
  return {
      SampleOfText("Relu", "(float[2,3] x) => (float[2,3] y) { y = Relu(x) }"),
      SampleOfText("Add", "(float[2,3] a, float[2,3] b) => (float[2,3] y) { y = Add(a, b) }"),
      SampleOfText("MatMul", "(float[2,3] a, float[3,4] b) => (float[2,4] y) { y = MatMul(a, b) }"),
      SampleOfText("Identity", "(float[4] x) => (float[4] y) { t = Identity(x) y = Identity(t) }"),
      {"a model with a weight", weighted}};
}

std::vector<Sample> UnusualSamples() {
  return {SampleOfText("strings", "(string[2] x) => (string[2] y) { y = Identity(x) }"),
          SampleOfText("a sequence", "(seq(float[2]) x) => (seq(float[2]) y) { y = Identity(x) }"),
          SampleOfText("an empty tensor", "(float[0,3] x) => (float[0,3] y) { y = Relu(x) }"),
          SampleOfText("a scalar", "(float x) => (float y) { y = Relu(x) }"),
          SampleOfText("float16", "(float16[3] x) => (float16[3] y) { y = Relu(x) }"),
          SampleOfText("int64", "(int64[3] a, int64[3] b) => (int64[3] y) { y = Add(a, b) }"),
          SampleOfText("broadcasting",
                       "(float[3] a, float[2,1] b) => (float[2,3] y) { y = Add(a, b) }")};
}

std::vector<Sample> SamplesOfCases(const std::string& argument) {
  std::vector<Sample> samples;
  for (const CaseSource& source : FindCases({argument})) {
    const Case data = LoadCase(source);
    samples.push_back({"the case " + source.name, data.model, data.data_sets.front().inputs});
  }
  return samples;
}

Sample SampleOfNode(const std::string& qualified_op, int inputs) {
  Graph graph{.name = "g", .outputs = {"y"}, .opsets = {{"", kSampleOpset}}};
  Node node = NodeFor(qualified_op, graph);
  for (int i = 0; i < inputs; ++i)
    graph.types[graph.inputs.emplace_back(StrCat("x", i))] = Type::Of(DType::kFloat32, {2, 2});
  node.inputs = graph.inputs;
  node.outputs = graph.outputs;
  graph.nodes = {node};
  return {StrCat(qualified_op, " of ", Counted(inputs, "input")), graph};
}

std::vector<Sample> NodesIn(const std::vector<Sample>& samples, const std::string& qualified_op,
                            Host& host) {
  std::vector<Sample> nodes;
  for (const Sample& sample : samples) {
    Graph graph = sample.model.graph();
    InferTypes(graph, host);
    // A kernel gets constants as it does any other input.
    Graph scope{.types = graph.types, .opsets = graph.opsets};
    for (const auto& [name, tensor] : graph.constants) scope.types[name] = Type::Of(tensor);
    for (const Node& node : graph.nodes) {
      if (node.qualified_op() != qualified_op) continue;
      const Graph alone = Isolate(node, scope);
      const auto typed = [&](const std::string& input) { return alone.TypeOf(input).known(); };
      if (!std::ranges::all_of(alone.inputs, typed)) continue;
      Sample& isolated =
          nodes.emplace_back(StrCat(Describe(node), " of ", sample.description), alone);
      for (const std::string& input : alone.inputs) {
        const size_t index = std::ranges::find(graph.inputs, input) - graph.inputs.begin();
        std::optional<Value>& value = isolated.stored.emplace_back();
        if (index < sample.stored.size()) value = sample.stored[index];
        if (const Tensor* constant = graph.FindConstant(input)) value = *constant;
      }
    }
  }
  return nodes;
}

}  // namespace assay::doctor
