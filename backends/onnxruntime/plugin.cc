#include "assay/plugin/plugin.h"

#include <mutex>

#include "assay/backends/onnxruntime/optimizers.h"
#include "assay/backends/onnxruntime/release.h"
#include "assay/backends/onnxruntime/session.h"
#include "assay/plugin/converted_model.h"

namespace assay::ort {
namespace {

class OnnxRuntime : public Backend {
 public:
  std::unique_ptr<Executable> Compile(const Model& model, const CompileOptions& options,
                                      Host& host) override {
    UseRelease(LoadRelease(options.options));
    std::call_once(once_, [&] {
      environment_ = std::make_shared<Ort::Env>(ORT_LOGGING_LEVEL_WARNING, "assay");
    });
    if (host.WantsSnapshot("import")) host.Snapshot("import", model.graph());
    return CreateSession(environment_, WithHostConverters(model, host), options, host);
  }

  BackendTraits Traits(const Options& options) override {
    return {.levels = {0, 1, 2, 3}, .snapshots = true, .version = LoadRelease(options).version};
  }
  std::vector<std::string> Passes(int level, const Options& options) override {
    return OptimizersUpTo(LoadRelease(options).skips_optimizers() ? level : 0);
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
       .options = {{"log", "the lowest level to log: debug, info, warning (default), error"},
                   {"library", "the path of another release's libonnxruntime.so"}}},
      std::make_shared<assay::ort::OnnxRuntime>());
}
