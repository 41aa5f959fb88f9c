// A backend whose every output is its input, negated. Its option `fault`, or else the variable
// FAULT, says what it does wrong.
#include <dlfcn.h>

#include <cstdlib>
#include <string>
#include <utility>

#include "assay/plugin/plugin.h"

extern "C" double Negate(double number);

namespace assay {
namespace {

void OpenLibraryNamedBy(const char* variable) {
  if (const char* path = std::getenv(variable)) dlopen(path, RTLD_NOW);
}

// A fault such as "1 8 0.001" adds 0.001 to the first 8 elements of output 1. More may follow it.
void AddErrors(const std::string& fault, std::vector<Tensor>& outputs) {
  char* rest = const_cast<char*>(fault.c_str());
  for (const char* start = nullptr; rest != std::exchange(start, rest);) {
    const int64_t output = std::strtol(rest, &rest, 10);
    const int64_t count = std::strtol(rest, &rest, 10);
    const double error = std::strtod(rest, &rest);
    for (int64_t i = 0; i < count; ++i)
      outputs.at(output).SetDouble(i, outputs.at(output).GetDouble(i) + error);
  }
}

class Negation : public Executable {
 public:
  Negation(std::string fault, size_t outputs) : fault_(std::move(fault)), outputs_(outputs) {}

  std::vector<Value> Run(std::span<const Value> inputs, Host&) override {
    std::vector<Tensor> outputs;
    while (outputs.size() < outputs_) {
      Tensor& output = outputs.emplace_back(inputs[0].tensor().Clone());
      for (int64_t i = 0; i < output.size(); ++i) output.SetDouble(i, Negate(output.GetDouble(i)));
    }
    AddErrors(fault_, outputs);
    if (fault_ == "shape") outputs[0] = outputs[0].Reshaped({1, outputs[0].size()});
    return {outputs.begin(), outputs.end()};
  }

 private:
  std::string fault_;
  size_t outputs_;
};

class Inexact : public Backend {
 public:
  std::unique_ptr<Executable> Compile(const Model& model, const CompileOptions& options,
                                      Host&) override {
    const char* variable = std::getenv("FAULT");
    const std::string fault = options.options.GetString("fault", variable ? variable : "");
    // The fault may be the name of the one graph to refuse.
    if (fault == "refuse" || fault == model.graph().name) throw Unsupported("no driver");
    return std::make_unique<Negation>(fault, model.graph().outputs.size());
  }

  BackendTraits Traits(const Options&) override {
    OpenLibraryNamedBy("OPEN_WHEN_DESCRIBED");
    return {};
  }
};

}  // namespace
}  // namespace assay

ASSAY_PLUGIN(plugin) {
  assay::OpenLibraryNamedBy("OPEN_WHEN_LOADED");
  plugin.AddBackend({.name = "inexact",
                     .options = {{"fault", "what it does wrong"}, {"file", "any path, unused"}}},
                    std::make_shared<assay::Inexact>());
}
