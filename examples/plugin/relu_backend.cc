// The smallest backend: it runs one float32 Relu, and says what else it lacks.
#include <algorithm>

#include "assay/plugin/plugin.h"

class Relu : public assay::Executable {
  std::vector<assay::Value> Run(std::span<const assay::Value> inputs, assay::Host&) override {
    if (inputs.size() != 1) throw assay::InvalidInput("Relu takes one input");
    assay::Tensor result = inputs[0].tensor().Clone();
    if (result.dtype() != assay::DType::kFloat32)
      throw assay::Unsupported("Relu of ", result.dtype());
    for (float& number : result.mutable_elements<float>()) number = std::max(number, 0.0F);
    return {result};
  }
};

class ReluBackend : public assay::Backend {
  std::unique_ptr<assay::Executable> Compile(const assay::Model& model,
                                             const assay::CompileOptions&, assay::Host&) override {
    const assay::Graph& graph = model.graph();
    if (graph.nodes.size() != 1) throw assay::Unsupported("a graph of several nodes");
    const assay::Node& node = graph.nodes[0];
    if (node.qualified_op() != "Relu" || node.inputs != graph.inputs)
      throw assay::Unsupported("operator ", node.op);
    return std::make_unique<Relu>();
  }
};

ASSAY_PLUGIN(plugin) {
  plugin.AddBackend({.name = "relu", .summary = "Runs one Relu"}, std::make_shared<ReluBackend>());
}
