// A backend that rounds each result to its type, and has the one fault that its option names.
#include "assay/plugin/plugin.h"

#include "assay/base/text.h"
#include "assay/tests/faults/faults.h"

namespace assay::faults {
namespace {

const Fault* FindFault(const std::string& name) {
  std::vector<std::string> names = {"none"};
  for (const Fault& fault : AllFaults()) {
    if (names.emplace_back(fault.name) == name) return &fault;
  }
  if (name != "none") throw InvalidInput(UnknownName("fault", name, names));
  return nullptr;
}

class FaultyExecutable : public Executable {
 public:
  FaultyExecutable(const Graph& graph, const Fault* fault, Host& host)
      : interpreter_(graph, host), fault_(fault) {}

  std::vector<Value> Run(std::span<const Value> inputs, Host& host) override {
    return interpreter_.Run(inputs, host, [&](const reference::FinishedNode& finished) {
      if (fault_ != nullptr && finished.node.op == fault_->op &&
          finished.inputs[0].array().dtype() == fault_->dtype)
        finished.outputs[0] = fault_->kernel(finished);
      // A function body is one kernel, which keeps its digits.
      if (finished.depth > 0) return;
      for (reference::Datum& output : finished.outputs) {
        if (output.is_array()) output = output.array().Rounded();
      }
    });
  }

 private:
  reference::Interpreter interpreter_;
  const Fault* fault_;
};

class FaultyBackend : public Backend {
 public:
  std::unique_ptr<Executable> Compile(const Model& model, const CompileOptions& options,
                                      Host& host) override {
    return std::make_unique<FaultyExecutable>(
        model.graph(), FindFault(options.options.GetString("fault", "none")), host);
  }
};

}  // namespace
}  // namespace assay::faults

ASSAY_PLUGIN(plugin) {
  plugin.AddBackend({.name = "subtle",
                     .summary = "An interpreter with one subtle fault",
                     .options = {{"fault", "its name, or none"}}},
                    std::make_shared<assay::faults::FaultyBackend>());
}
