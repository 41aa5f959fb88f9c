#include "assay/plugin/plugin.h"

#include <mutex>

#include "assay/backends/onnxruntime/optimizers.h"
#include "assay/backends/onnxruntime/session.h"
#include "assay/ir/edges.h"

namespace assay::ort {
namespace {

// The model itself, with its original bytes, unless the host converts some of its nodes.
Model ApplyOverrides(const Model& model, Host& host) {
  bool any = false;
  ForEachNode(model.graph(),
              [&](const Node& node) { any |= !!host.FindOperator(node.qualified_op()); });
  if (!any) return model;
  Graph graph = model.graph();
  const bool converted = ApplyHostConverters(graph, host);
  ForEachNode(graph, [&](const Node& node) {
    if (HasHostKernel(node, host)) {
      throw Unsupported("a host kernel for ", node.qualified_op());
    }
  });
  return converted ? Model(std::move(graph)) : model;
}

class OnnxRuntime : public Backend {
 public:
  std::unique_ptr<Executable> Compile(const Model& model, const CompileOptions& options,
                                      Host& host) override {
    std::call_once(once_, [&] {
      environment_ = std::make_shared<Ort::Env>(ORT_LOGGING_LEVEL_WARNING, "assay");
    });
    if (host.WantsSnapshot("import")) host.Snapshot("import", model.graph());
    return CreateSession(environment_, ApplyOverrides(model, host), options, host);
  }

  BackendTraits Traits(const Options&) override {
    return {.levels = {0, 1, 2, 3}, .snapshots = true};
  }
  std::vector<std::string> Passes(int level, const Options&) override {
    return OptimizersUpTo(level);
  }

 private:
  // Made at first use, since describing the backend needs none.
  std::once_flag once_;
  std::shared_ptr<Ort::Env> environment_;
};

}  // namespace
}  // namespace assay::ort

ASSAY_PLUGIN(plugin) {
  plugin.AddBackend(
      {.name = "onnxruntime",
       .summary = "ONNX Runtime's CPU provider",
       .version = Ort::GetVersionString(),
       .options = {{"log", "the lowest level to log: debug, info, warning (default), error"}}},
      std::make_shared<assay::ort::OnnxRuntime>());
}
