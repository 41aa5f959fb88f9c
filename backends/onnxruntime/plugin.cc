#include "assay/plugin/plugin.h"

#include <mutex>

#include "assay/backends/onnxruntime/optimizers.h"
#include "assay/backends/onnxruntime/session.h"
#include "assay/plugin/converted_model.h"

namespace assay::ort {
namespace {

class OnnxRuntime : public Backend {
 public:
  std::unique_ptr<Executable> Compile(const Model& model, const CompileOptions& options,
                                      Host& host) override {
    std::call_once(once_, [&] {
      environment_ = std::make_shared<Ort::Env>(ORT_LOGGING_LEVEL_WARNING, "assay");
    });
    if (host.WantsSnapshot("import")) host.Snapshot("import", model.graph());
    return CreateSession(environment_, WithHostConverters(model, host), options, host);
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
