// The llvm_cpu backend and its graph passes. See docs/backends/llvm_cpu.md.
#include <algorithm>
#include <unordered_set>
#include <utility>

#include "assay/backends/llvm_cpu/runtime/program.h"
#include "assay/onnx/newer_onnx.h"
#include "assay/onnx/schema.h"
#include "assay/pass/standard_passes.h"
#include "assay/plugin/plugin.h"

namespace assay::llvm_cpu {
namespace {

// Those of level 0 leave only primitives, and cannot be skipped.
std::vector<Pass> GraphPasses() {
  Pass fold_again = FoldConstantsPass();
  fold_again.level = FoldBatchNormPass().level;
  return {InferTypesPass(),
          ExpandFunctionsPass(IsPrimitive),
          FoldConstantsPass(),
          EliminateIdentitiesPass(),
          EliminateCommonSubexpressionsPass(),
          FoldBatchNormPass(),
          fold_again,
          EliminateDeadCodePass()};
}

Values Evaluate(const Graph& graph, const Session& parent) {
  Session session = parent.AtLevelZero();
  Host silent;
  return Program(graph, session, silent).Run({}, nullptr, silent);
}

std::unordered_set<const void*> AddressesOf(std::span<const Value> values) {
  std::unordered_set<const void*> addresses;
  for (const Value& value : values) {
    if (value.is_tensor()) addresses.insert(value.tensor().data());
    if (!value.is_sequence()) continue;
    for (const Tensor& tensor : value.sequence()) addresses.insert(tensor.data());
  }
  return addresses;
}

class CompiledModel : public Executable {
 public:
  CompiledModel(Graph graph, Session session, Host& host)
      : session_(std::move(session)), program_(std::move(graph), session_, host) {}

  void Prepare(std::span<const Value> inputs, Host& host) override {
    const ProfileRange range(host, "prepare");
    CheckInputs(inputs);
    program_.Prepare(inputs, host);
  }

  Values Run(std::span<const Value> inputs, Host& host) override {
    const ProfileRange range(host, "run");
    CheckInputs(inputs);
    Values outputs = program_.Run(inputs, nullptr, host);
    // A view of an input would change when the caller reuses that memory.
    const std::unordered_set<const void*> borrowed = AddressesOf(inputs);
    for (Value& output : outputs) {
      if (!output.is_tensor() || borrowed.contains(output.tensor().data())) output = output.Clone();
    }
    return outputs;
  }

 private:
  // The graph passes have relied on the declared types.
  void CheckInputs(std::span<const Value> inputs) const {
    const Graph& graph = program_.graph();
    for (size_t i = 0; i < std::min(inputs.size(), graph.inputs.size()); ++i) {
      const Type type = graph.TypeOf(graph.inputs[i]);
      Expect(Conforms(inputs[i], type), "input '", graph.inputs[i], "' is ", TypeOf(inputs[i]),
             ", not ", type);
    }
  }

  Session session_;
  Program program_;
};

class LlvmCpu : public Backend {
 public:
  std::unique_ptr<Executable> Compile(const Model& model, const CompileOptions& options,
                                      Host& host) override {
    const ProfileRange range(host, "compile");
    Session session{
        .level = options.level,
        .threads = std::max(options.threads, 1),
        .skip_passes = options.skip_passes,
        .jit = std::make_shared<Jit>(toolchains_.Borrow(options.options.GetString("cpu", "host")))};
    Graph graph = model.graph();
    ApplyHostConverters(graph, host);
    Verify(graph);
    RefuseWhatIsTooNew(graph);
    if (host.WantsSnapshot("import")) host.Snapshot("import", graph);
    const PassContext context{
        .host = host,
        .level = options.level,
        .disabled = options.skip_passes,
        .evaluator = [&](const Graph& constant) { return Evaluate(constant, session); },
        .verify = false};
    for (const Pass& pass : GraphPasses()) ApplyPass(pass, graph, context);
    if (host.WantsSnapshot("optimized")) host.Snapshot("optimized", graph);
    return std::make_unique<CompiledModel>(std::move(graph), std::move(session), host);
  }

  BackendTraits Traits(const Options&) override {
    return {.levels = {0, 1, 2, 3}, .snapshots = true, .host_operators = true};
  }

  std::vector<std::string> Passes(int level, const Options&) override {
    std::vector<std::string> names;
    for (const Pass& pass : GraphPasses()) {
      if (pass.level > 0 && pass.level <= level && std::ranges::count(names, pass.name) == 0) {
        names.push_back(pass.name);
      }
    }
    for (const std::string& name : LoopPassNames(level)) names.push_back(name);
    return names;
  }

 private:
  ToolchainPool toolchains_;
};

}  // namespace
}  // namespace assay::llvm_cpu

ASSAY_PLUGIN(plugin) {
  plugin.AddBackend(
      {.name = "llvm_cpu",
       .summary = "A compiler for this machine's processor, built on LLVM",
       .options = {{"cpu", "The processor to compile for, such as x86-64-v3. Default: host"}}},
      std::make_shared<assay::llvm_cpu::LlvmCpu>());
}
