// The reference backend with two bugs, and a faker of graphs that have one of them.
//
// From level 1, the passes fuse an Exp into the Neg that alone reads it, and on three elements or
// more that goes wrong as the option `fault` says. At any level, a strided 1x1 Conv of over 512
// channels drops the last.
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "assay/backends/reference/backend.h"
#include "assay/ir/edges.h"
#include "assay/ir/writer.h"
#include "assay/plugin/plugin.h"

namespace assay {
namespace {

bool Fuse(Graph& graph) {
  auto uses = CountUses(graph);
  bool fused = false;
  for (const Node& exp : graph.nodes) {
    for (Node& neg : graph.nodes) {
      if (exp.op != "Exp" || neg.op != "Neg" || neg.inputs != exp.outputs) continue;
      if (uses[exp.outputs[0]] != 1) continue;
      neg.op = "Identity";
      fused = true;
    }
  }
  return fused;
}

void DropLastChannels(Graph& graph) {
  for (const Node& node : graph.nodes) {
    const Tensor* found = node.op == "Conv" ? graph.FindConstant(node.inputs[1]) : nullptr;
    if (!found || found->rank() != 4 || found->dims()[1] <= 512 || found->dims()[2] != 1) continue;
    if (node.Get("strides", Dims{1})[0] == 1) continue;
    Tensor weights = found->Clone();
    const int64_t channels = weights.dims()[1];
    for (int64_t i = channels - 1; i < weights.size(); i += channels) weights.SetDouble(i, 0);
    graph.constants[node.inputs[1]] = weights;
  }
}

class Fused : public Executable {
 public:
  Fused(std::unique_ptr<Executable> right, std::unique_ptr<Executable> wrong, std::string fault)
      : right_(std::move(right)), wrong_(std::move(wrong)), fault_(std::move(fault)) {}

  std::vector<Value> Run(std::span<const Value> inputs, Host& host) override {
    static int runs = 0;
    const auto is_large = [](const Value& input) { return input.tensor().size() >= 3; };
    if (std::ranges::none_of(inputs, is_large) || (fault_ == "once" && runs++ > 0))
      return right_->Run(inputs, host);
    if (fault_ == "error") throw BackendFailure("no kernel for ", inputs.size(), " inputs");
    if (fault_ == "crash") std::abort();
    while (fault_ == "hang") sleep(1);
    return wrong_->Run(inputs, host);
  }

 private:
  std::unique_ptr<Executable> right_;
  std::unique_ptr<Executable> wrong_;
  std::string fault_;
};

class Planted : public Backend {
 public:
  std::unique_ptr<Executable> Compile(const Model& model, const CompileOptions& options,
                                      Host& host) override {
    const std::string fault = options.options.GetString("fault", "wrong");
    if (fault == "slow") usleep(300'000);
    Graph graph = model.graph();
    DropLastChannels(graph);
    std::unique_ptr<Executable> right = reference_->Compile(graph, {}, host);
    const auto runs = [&](const char* pass) { return !options.skip_passes.contains(pass); };
    if (options.level == 0 || !runs("match") || !(runs("fuse") || runs("fuse-again")) ||
        !Fuse(graph))
      return right;
    return std::make_unique<Fused>(std::move(right), reference_->Compile(graph, {}, host), fault);
  }
  BackendTraits Traits(const Options&) override { return {.levels = {0, 1, 3}}; }
  std::vector<std::string> Passes(int level, const Options&) override {
    if (level == 0) return {};
    return {"tidy", "match", "fuse", "schedule", "fuse-again"};
  }

 private:
  std::shared_ptr<Backend> reference_ = reference::MakeBackend();
};

// By its seed: a right graph, the planted pattern among others, or what the option asks for.
FakeCase Invent(const InventRequest& request, const Options& options) {
  GraphWriter writer;
  const Tensor input = Tensor::FromDoubles(DType::kFloat32, {4}, {1, 2, 3, 4});
  std::string value = writer.Op("Abs", {writer.Input("x", Type::Of(input))});
  if (request.seed % 2 == 0) value = writer.Op("Neg", {writer.Op("Exp", {value})});
  writer.Output(writer.Op(request.seed % 3 == 0 ? "Sin" : "Atan", {value}));
  Graph graph = writer.graph();
  if (!options.Has("untyped")) graph.types[graph.outputs[0]] = Type::Of(input);
  return {graph, {input}};
}

}  // namespace
}  // namespace assay

ASSAY_PLUGIN(plugin) {
  plugin.AddBackend({"planted", "", "1.0", {{"fault", ""}}}, std::make_shared<assay::Planted>());
  plugin.AddFaker({"planting", "", "", {{"untyped", ""}}}, {.invent = assay::Invent});
  plugin.AddPass({"bad-fusion"}, [](const assay::Options&) {
    return assay::Pass{.rewrite = [](assay::Graph& graph, const assay::PassContext&) {
      return assay::Fuse(graph);
    }};
  });
}
