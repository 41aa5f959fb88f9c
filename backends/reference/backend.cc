#include "assay/backends/reference/backend.h"

#include "assay/backends/reference/interpreter.h"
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

class ReferenceExecutable : public Executable {
 public:
  ReferenceExecutable(const Graph& graph, const CompileOptions& options, Host& host)
      : interpreter_(graph, host), expose_values_(options.expose_values) {
    if (!options.options.Has("rounding")) return;
    const int64_t sample = options.options.GetInt("rounding", 0);
    if (sample < 0 || sample > INT32_MAX) throw InvalidInput("option rounding must be 0 or more");
    rounding_.emplace(static_cast<int>(sample),
                      ParseArithmetic(options.options.GetString("arithmetic", "")));
  }

  std::vector<Value> Run(std::span<const Value> inputs, Host& host) override {
    const ProfileRange range(host, "run");
    // A copy, so that every run rounds alike.
    std::optional<Rounding> rounding = rounding_;
    return interpreter_.Run(
        inputs, host,
        [&](const FinishedNode& finished) {
          if (rounding) rounding->After(finished);
          if (expose_values_) Expose(finished, host);
        },
        [&](const Node& node, Role role, std::span<Datum> data) {
          if (rounding) rounding->Before(node, role, data);
        });
  }

 private:
  Interpreter interpreter_;
  bool expose_values_;
  std::optional<Rounding> rounding_;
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

  unsigned Features() override { return kSnapshots | kExposesValues | kHostOperators | kRounds; }
};

}  // namespace

std::shared_ptr<Backend> MakeBackend() { return std::make_shared<ReferenceBackend>(); }

}  // namespace assay::reference
