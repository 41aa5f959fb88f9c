// A faker that fills inputs with whole numbers from 0 to a maximum, as pixels are.
#include "assay/plugin/plugin.h"

#include "assay/base/random.h"

namespace {

assay::Tensor Fake(const assay::Type& type, int64_t max, assay::Rng& rng) {
  if (!type.is_tensor() || !type.shape || !(IsFloat(type.dtype) || IsInteger(type.dtype)))
    throw assay::Unsupported("an input of ", type);
  assay::Dims dims;
  for (const assay::Dim& dim : *type.shape) dims.push_back(dim.known() ? dim.size : 1);
  assay::Tensor tensor(type.dtype, dims);
  for (int64_t i = 0; i < tensor.size(); ++i) tensor.SetInt(i, rng.Int(0, max));
  return tensor;
}

// One value for each input that the case lacks.
std::vector<assay::Value> FakeInputs(const assay::FakeRequest& request,
                                     const assay::Options& options) {
  const int64_t max = options.GetInt("max", 255);
  if (max < 0) throw assay::InvalidInput("max must be 0 or more");
  // With no other randomness, a failure comes back when it is run again.
  assay::Rng rng(request.seed);
  const assay::Graph& graph = request.model.graph();
  std::vector<assay::Value> values;
  for (size_t i = 0; i < graph.inputs.size(); ++i) {
    if (!request.inputs.at(i)) values.emplace_back(Fake(graph.TypeOf(graph.inputs[i]), max, rng));
  }
  return values;
}

}  // namespace

ASSAY_PLUGIN(plugin) {
  plugin.AddFaker({.name = "my_name",
                   .summary = "Whole numbers from 0 up",
                   .options = {{"max", "the largest (default 255)"}}},
                  {.inputs = FakeInputs});
}
