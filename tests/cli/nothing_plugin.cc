// A backend that hands its inputs back, so that a cell costs only what Assay adds.
#include "assay/plugin/plugin.h"

namespace assay {
namespace {

class HandBack : public Executable {
  std::vector<Value> Run(std::span<const Value> inputs, Host&) override {
    return {inputs.begin(), inputs.end()};
  }
};

class Nothing : public Backend {
  std::unique_ptr<Executable> Compile(const Model&, const CompileOptions& options, Host&) override {
    if (options.options.GetInt("n", 0) == 13) throw BackendFailure("13 is unlucky");
    if (options.options.Has("say")) throw BackendFailure(options.options.GetString("say", ""));
    return std::make_unique<HandBack>();
  }
  BackendTraits Traits(const Options&) override { return {.levels = {0, 1, 2, 3}}; }
};

}  // namespace
}  // namespace assay

ASSAY_PLUGIN(plugin) {
  plugin.AddBackend(
      {.name = "nothing",
       .options = {{"n", "any whole number but 13"}, {"say", "fails with this text"}}},
      std::make_shared<assay::Nothing>());
}
