#include "assay/backends/reference/backend.h"

#include "assay/backends/reference/interpreter.h"
#include "assay/backends/reference/kernels/product.h"
#include "assay/backends/reference/rounded_run.h"
#include "assay/backends/reference/rounding.h"
#include "assay/base/error.h"
#include "assay/base/text.h"

namespace assay::reference {
namespace {

// Only the graph's own values: those of subgraphs and function bodies have no unique name.
void Expose(const FinishedNode& finished, Host& host) {
  if (finished.depth > 0) return;
  for (size_t i = 0; i < finished.outputs.size(); ++i) {
    if (!finished.node.has_output(i)) continue;
    host.Expose(finished.node.outputs[i], finished.outputs[i].Narrow());
  }
}

int SampleNumber(int64_t number) {
  if (number < 0 || number > INT32_MAX) throw InvalidInput("option rounding must be 0 or more");
  return static_cast<int>(number);
}

class ReferenceExecutable : public Executable {
 public:
  ReferenceExecutable(const Graph& graph, const CompileOptions& options, Host& host)
      : interpreter_(graph, host),
        threads_(options.threads),
        expose_values_(options.expose_values),
        sample_is_input_(options.options.GetString("rounding", "") == "each"),
        arithmetic_(ParseArithmetic(options.options.GetString("arithmetic", ""))) {
    if (options.options.Has("rounding") && !sample_is_input_)
      sample_ = SampleNumber(options.options.GetInt("rounding", 0));
  }

  std::vector<Value> Run(std::span<const Value> inputs, Host& host) override {
    const ProfileRange range(host, "run");
    const ScopedThreadLimit limit(threads_);
    if (sample_is_input_) return RunNumbered(inputs, host);
    OpenResults open;
    const InexactInputs none;
    std::optional<Rounding> rounding;
    if (sample_) rounding.emplace(*sample_, arithmetic_, none, open);
    const auto observe = [&](const FinishedNode& finished) {
      if (rounding) rounding->After(finished);
      if (expose_values_) Expose(finished, host);
    };
    Latitude* latitude = rounding ? &*rounding : nullptr;
    return expose_values_ ? interpreter_.Run(inputs, host, observe, latitude)
                          : interpreter_.RunSliced(inputs, host, observe, latitude);
  }

 private:
  // As ASSAY_FEATURE_ROUNDS has it.
  std::vector<Value> RunNumbered(std::span<const Value> numbered, Host& host) {
    if (numbered.size() != interpreter_.graph().inputs.size() + 1)
      throw InvalidInput("with rounding=each, the number of the way to round is a last input");
    return RunRounded(interpreter_, numbered.first(numbered.size() - 1),
                      SampleNumber(numbered.back().tensor().GetInt(0)), arithmetic_, {}, host);
  }

  Interpreter interpreter_;
  int threads_;
  bool expose_values_;
  bool sample_is_input_;
  Arithmetic arithmetic_;
  std::optional<int> sample_;
};

class ReferenceBackend : public Backend {
 public:
  std::unique_ptr<Executable> Compile(const Model& model, const CompileOptions& options,
                                      Host& host) override {
    const ProfileRange range(host, "compile");
    const Graph& graph = model.graph();
    host.Log(LogLevel::kDebug, "reference",
             StrCat("compiling '", graph.name, "': ", Counted(std::ssize(graph.nodes), "node")));
    if (host.WantsSnapshot("import")) host.Snapshot("import", graph);
    return std::make_unique<ReferenceExecutable>(graph, options, host);
  }

  BackendTraits Traits(const Options&) override {
    return {.snapshots = true, .exposes_values = true, .host_operators = true, .rounds = true};
  }
};

}  // namespace

std::shared_ptr<Backend> MakeBackend() { return std::make_shared<ReferenceBackend>(); }

}  // namespace assay::reference
