// The compiler of the C++ tutorial. Its one pass has a bug for Assay to find.
#include <cmath>
#include <map>
#include <utility>

#include "assay/plugin/plugin.h"

namespace {

using assay::Tensor;
using assay::Value;

// Abs(Neg(x)) is Abs(x). The bug: this pass thinks that Neg(Abs(x)) is too.
void MergeSigns(assay::Graph& graph) {
  std::map<std::string, assay::Node> producers;
  for (assay::Node& node : graph.nodes) {
    const auto inner = producers.find(node.inputs[0]);
    if (inner != producers.end() && inner->second.op != node.op) {
      node.op = "Abs";
      node.inputs = inner->second.inputs;
    }
    producers[node.outputs[0]] = node;
  }
}

class ToyProgram : public assay::Executable {
 public:
  explicit ToyProgram(assay::Graph graph) : graph_(std::move(graph)) {}

  std::vector<Value> Run(std::span<const Value> inputs, assay::Host& /*host*/) override {
    std::map<std::string, Tensor> values = graph_.constants;
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (!inputs[i].is_tensor()) throw assay::Unsupported("an input that is no tensor");
      values[graph_.inputs[i]] = inputs[i].tensor();
    }
    for (const assay::Node& node : graph_.nodes) {
      Tensor y = values.at(node.inputs[0]).Clone();
      if (y.dtype() != assay::DType::kFloat32) throw assay::Unsupported("type ", y.dtype());
      for (float& x : y.mutable_elements<float>()) x = node.op == "Abs" ? std::fabs(x) : -x;
      values[node.outputs[0]] = y;
    }
    std::vector<Value> outputs;
    for (const std::string& name : graph_.outputs) outputs.emplace_back(values.at(name));
    return outputs;
  }

 private:
  assay::Graph graph_;
};

class ToyBackend : public assay::Backend {
 public:
  assay::BackendTraits Traits(const assay::Options& /*options*/) override {
    return {.levels = {0, 1}};
  }

  std::vector<std::string> Passes(int level, const assay::Options& /*options*/) override {
    if (level == 0) return {};
    return {"merge-signs"};
  }

  std::unique_ptr<assay::Executable> Compile(const assay::Model& model,
                                             const assay::CompileOptions& options,
                                             assay::Host& /*host*/) override {
    assay::Graph graph = model.graph();
    for (const assay::Node& node : graph.nodes) {
      const std::string op = node.qualified_op();
      if (op != "Abs" && op != "Neg") throw assay::Unsupported("operator ", op);
    }
    if (options.level > 0 && !options.skip_passes.contains("merge-signs")) MergeSigns(graph);
    return std::make_unique<ToyProgram>(std::move(graph));
  }
};

}  // namespace

ASSAY_PLUGIN(plugin) {
  plugin.AddBackend({.name = "toy", .summary = "Runs Abs and Neg"}, std::make_shared<ToyBackend>());
}
