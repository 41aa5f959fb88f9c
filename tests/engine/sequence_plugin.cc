// The reference backend with the faults of a compiler for dynamic shapes. They start at level 1.
// At any level, it runs my.Packed as the identity of its first input, and checks nothing about it.
#include <algorithm>
#include <fstream>
#include <utility>

#include "assay/backends/reference/backend.h"
#include "assay/plugin/plugin.h"

namespace assay {
namespace {

Tensor Scaled(const Tensor& tensor, double factor) {
  std::vector<double> numbers = tensor.ToDoubles();
  for (double& number : numbers) number *= factor;
  return Tensor::FromDoubles(tensor.dtype(), tensor.dims(), numbers);
}

// The cache is the last input and the last output.
class Dynamic : public Executable {
 public:
  Dynamic(std::unique_ptr<Executable> right, std::string fault, bool has_table)
      : right_(std::move(right)), fault_(std::move(fault)), has_table_(has_table) {}

  std::vector<Value> Run(std::span<const Value> given, Host& host) override {
    std::ofstream("runs.txt", std::ios::app) << (has_table_ ? 'T' : 'r');
    if (fault_ == "error") throw BackendFailure("no kernel");
    std::vector<Value> inputs = Clones(given);
    const int64_t size = inputs.empty() ? 0 : inputs.back().tensor().size();
    const int64_t size_before = std::exchange(size_, size);
    if (fault_ == "drift" && !cache_.is_none() && cache_ != inputs.back())
      throw BackendFailure("that is not its own cache");
    // It uploads only as much of the cache as it did last time.
    if (fault_ == "stale_cache" && size_before > 0 && size > size_before) {
      Tensor cache = inputs.back().tensor();
      cache.SetDouble(size - 1, 0);
    }
    std::vector<Value> outputs = right_->Run(inputs, host);
    const bool keeps_longer_plan = fault_ == "stale_plan" && size < size_before;
    if (keeps_longer_plan || fault_ == "drift")
      outputs.back() = Scaled(outputs.back().tensor(), keeps_longer_plan ? 2 : 1.01);
    if (fault_ == "flat_cache")
      outputs.back() = outputs.back().tensor().Reshaped({outputs.back().tensor().size()});
    cache_ = outputs.back();
    return outputs;
  }

 private:
  std::unique_ptr<Executable> right_;
  std::string fault_;
  bool has_table_;
  int64_t size_ = 0;
  Value cache_;
};

class DynamicBackend : public Backend {
 public:
  std::unique_ptr<Executable> Compile(const Model& model, const CompileOptions& options,
                                      Host& host) override {
    std::ofstream("runs.txt", std::ios::app) << 'C';
    Graph graph = model.graph();
    const auto at = std::ranges::find(graph.nodes, options.options.GetString("at", ""), &Node::op);
    const bool is_faulty =
        options.level > 0 && (at != graph.nodes.end() || !options.options.Has("at"));
    const std::string fault = is_faulty ? options.options.GetString("fault", "") : "";
    if (fault == "scale") {
      Node scale = NodeFor("Mul", graph);
      scale.inputs = {"unscaled", "factor"};
      scale.outputs = {std::exchange(at->outputs[0], "unscaled")};
      graph.constants["factor"] = Tensor::FromDoubles(DType::kFloat32, {}, {1.5});
      graph.nodes.insert(at + 1, scale);
    }
    for (Node& node : graph.nodes) {
      if (node.op != "Packed") continue;
      Node identity = NodeFor("Identity", graph);
      identity.inputs = {node.inputs[0]};
      identity.outputs = node.outputs;
      node = identity;
    }
    return std::make_unique<Dynamic>(reference::MakeBackend()->Compile(graph, {}, host), fault,
                                     graph.constants.contains("table"));
  }
  BackendTraits Traits(const Options&) override { return {.levels = {0, 1}}; }
};

}  // namespace
}  // namespace assay

ASSAY_PLUGIN(plugin) {
  plugin.AddBackend({"dynamic", "", "", {{"fault", ""}, {"at", ""}}},
                    std::make_shared<assay::DynamicBackend>());
}
