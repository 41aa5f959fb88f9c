// Backends that ignore the graph's nodes, and a faker that ignores the attempt.
#include <cmath>
#include <functional>
#include <utility>

#include "assay/base/random.h"
#include "assay/plugin/plugin.h"

namespace assay {
namespace {

using Compute =
    std::function<std::vector<Value>(const Graph&, std::span<const Value> inputs, const Options&)>;

class Computation : public Executable {
 public:
  Computation(Compute compute, Model model, Options options)
      : compute_(std::move(compute)), model_(std::move(model)), options_(std::move(options)) {}

  std::vector<Value> Run(std::span<const Value> inputs, Host&) override {
    return compute_(model_.graph(), inputs, options_);
  }

 private:
  Compute compute_;
  Model model_;
  Options options_;
};

class Simple : public Backend {
 public:
  explicit Simple(Compute compute) : compute_(std::move(compute)) {}

  std::unique_ptr<Executable> Compile(const Model& model, const CompileOptions& options,
                                      Host&) override {
    return std::make_unique<Computation>(compute_, model, options.options);
  }

 private:
  Compute compute_;
};

// A dimension that is not declared gets the size 0.
std::vector<Value> FillOutputs(const Graph& graph, std::span<const Value>, const Options& options) {
  std::vector<Value> outputs;
  for (const std::string& name : graph.outputs) {
    const Type type = graph.TypeOf(name);
    Dims dims;
    for (const Dim& dim : type.shape.value()) dims.push_back(dim.known() ? dim.size : 0);
    outputs.emplace_back(Tensor::FromDoubles(
        type.dtype, dims, std::vector<double>(NumElements(dims), options.GetDouble("value", NAN))));
  }
  return outputs;
}

std::vector<Value> Tanh(const Graph&, std::span<const Value> inputs, const Options& options) {
  Tensor output = inputs[0].tensor().Clone();
  const auto scale = static_cast<float>(options.GetDouble("scale", 1));
  for (float& number : output.mutable_elements<float>()) number = scale * std::tanh(number);
  return {output};
}

// Gives each output the elements 1, 2, 3 and so on.
std::vector<Value> Count(const Graph& graph, std::span<const Value> inputs,
                         const Options& options) {
  std::vector<Value> outputs = FillOutputs(graph, inputs, options);
  for (Value& output : outputs) {
    Tensor tensor = output.tensor();
    for (int64_t i = 0; i < tensor.size(); ++i) tensor.SetDouble(i, static_cast<double>(i + 1));
  }
  return outputs;
}

std::vector<Value> FakeFractions(const FakeRequest& request, const Options&) {
  const Graph& graph = request.model.graph();
  Tensor input(DType::kFloat32, graph.TypeOf(graph.inputs.at(0)).dims());
  Rng rng(request.seed);
  for (float& number : input.mutable_elements<float>())
    number = static_cast<float>(rng.Uniform(0, 1));
  return {input};
}

}  // namespace
}  // namespace assay

ASSAY_PLUGIN(plugin) {
  plugin.AddBackend({.name = "filled", .options = {{"value", "of every element (default NaN)"}}},
                    std::make_shared<assay::Simple>(assay::FillOutputs));
  plugin.AddBackend({.name = "tanh", .options = {{"scale", "multiplies the result"}}},
                    std::make_shared<assay::Simple>(assay::Tanh));
  plugin.AddBackend({.name = "counting"}, std::make_shared<assay::Simple>(assay::Count));
  plugin.AddFaker({"fractions"}, {assay::FakeFractions});
}
