// A backend that interprets Add and Relu on float32. Put your compiler in its place.
#include "assay/plugin/plugin.h"

#include <algorithm>
#include <map>
#include <utility>

namespace {

using assay::Tensor;
using assay::Value;

Tensor Compute(const assay::Node& node, const std::map<std::string, Tensor>& values) {
  const Tensor& a = values.at(node.inputs.at(0));
  const Tensor& b = values.at(node.inputs.back());
  if (a.dtype() != assay::DType::kFloat32) throw assay::Unsupported(node.op, " of ", a.dtype());
  if (a.dims() != b.dims()) throw assay::Unsupported(node.op, " with broadcasting");
  // Inputs are only read.
  Tensor result(a.dtype(), a.dims());
  const std::span<const float> x = a.elements<float>();
  const std::span<const float> y = b.elements<float>();
  const std::span<float> z = result.mutable_elements<float>();
  const bool adds = node.op == "Add";
  for (size_t i = 0; i < z.size(); ++i) z[i] = adds ? x[i] + y[i] : std::max(x[i], 0.0F);
  return result;
}

class Program : public assay::Executable {
 public:
  explicit Program(assay::Graph graph) : graph_(std::move(graph)) {}

  std::vector<Value> Run(std::span<const Value> inputs, assay::Host& /*host*/) override {
    if (inputs.size() != graph_.inputs.size())
      throw assay::InvalidInput(inputs.size(), " inputs instead of ", graph_.inputs.size());
    std::map<std::string, Tensor> values = graph_.constants;
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (!inputs[i].is_tensor()) throw assay::Unsupported("sequences and optionals");
      values[graph_.inputs[i]] = inputs[i].tensor();
    }
    for (const assay::Node& node : graph_.nodes) values[node.outputs.at(0)] = Compute(node, values);
    std::vector<Value> outputs;
    for (const std::string& name : graph_.outputs) outputs.emplace_back(values.at(name));
    return outputs;
  }

 private:
  assay::Graph graph_;
};

class Compiler : public assay::Backend {
 public:
  // For an ONNX importer of your own, there is model.SelfContainedBytes().
  std::unique_ptr<assay::Executable> Compile(const assay::Model& model,
                                             const assay::CompileOptions& /*options*/,
                                             assay::Host& /*host*/) override {
    for (const assay::Node& node : model.graph().nodes) {
      const std::string op = node.qualified_op();
      if (op != "Add" && op != "Relu") throw assay::Unsupported("operator ", op);
    }
    return std::make_unique<Program>(model.graph());
  }
};

}  // namespace

ASSAY_PLUGIN(plugin) {
  plugin.AddBackend({.name = "my_name", .summary = "Interprets Add and Relu"},
                    std::make_shared<Compiler>());
}
