// ONNX Runtime with one bug: the first channel of one MatMul is 5% too large.
#include "assay/backends/onnxruntime/session.h"
#include "assay/plugin/plugin.h"

namespace assay {
namespace {

Tensor WithWrongColumn(const Tensor& weight) {
  Tensor wrong = weight.Clone();
  for (int64_t i = 0; i < wrong.size(); i += wrong.dims().back())
    wrong.SetDouble(i, 1.05 * wrong.GetDouble(i));
  return wrong;
}

class WrongChannel : public Backend {
 public:
  std::unique_ptr<Executable> Compile(const Model& model, const CompileOptions& options,
                                      Host& host) override {
    Graph graph = model.graph();
    for (const Node& node : graph.nodes) {
      if (node.op != "MatMul" || node.name != options.options.GetString("node", "")) continue;
      if (const Tensor* weight = graph.FindConstant(node.inputs[1]))
        graph.constants[node.inputs[1]] = WithWrongColumn(*weight);
    }
    return ort::CreateSession(std::make_shared<Ort::Env>(), std::move(graph), options, host);
  }

  BackendTraits Traits(const Options&) override { return {.levels = {0, 1, 2, 3}}; }
};

}  // namespace
}  // namespace assay

ASSAY_PLUGIN(plugin) {
  plugin.AddBackend({.name = "wrong-channel",
                     .summary = "ONNX Runtime with one channel of one product wrong",
                     .options = {{"node", "the name of that MatMul"}}},
                    std::make_shared<assay::WrongChannel>());
}
