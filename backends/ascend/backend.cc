// The backend for Huawei's Ascend processors. See docs/backends/ascend.md.
#include <algorithm>
#include <mutex>
#include <utility>

#include "assay/backends/ascend/program.h"
#include "assay/onnx/newer_onnx.h"
#include "assay/onnx/schema.h"
#include "assay/op/format_conversions.h"
#include "assay/pass/control_order.h"
#include "assay/pass/standard_passes.h"
#include "assay/plugin/plugin.h"

namespace assay::ascend {
namespace {

// They change how a plan runs and leave the graph alone, but are listed and skipped as passes are.
const Pass kKeepWeights{.name = "keep-weights", .level = 1};
const Pass kDeferSynchronization{.name = "defer-synchronization", .level = 1};
const Pass kReuseBuffers{.name = "reuse-buffers", .level = 1};
const Pass kPruneCalls{.name = "prune-calls", .level = 3};

// Those of level 0 leave only nodes that have a lowering, and cannot be skipped.
std::vector<Pass> GraphPasses() {
  Pass fold_new_weights = FoldConstantsPass();
  fold_new_weights.level = FoldBatchNormPass().level;
  return {InferTypesPass(),
          ExpandFunctionsPass([](const Node& node) { return FindLowering(node) != nullptr; }),
          FoldConstantsPass(),
          EliminateIdentitiesPass(),
          EliminateCommonSubexpressionsPass(),
          FoldBatchNormPass(),
          fold_new_weights,
          EliminateDeadCodePass(),
          InsertFormatConversionsPass(),
          EliminateFormatConversionsPass()};
}

bool Flag(const Options& options, const char* key) {
  const std::string text = options.GetString(key, "false");
  const bool on = text == "true" || text == "1";
  Require(on || text == "false" || text == "0", "option ", key, " is true or false, not '", text,
          "'");
  return on;
}

int32_t WaitMilliseconds(const Options& options) {
  constexpr int64_t kMostSeconds = INT32_MAX / 1000;
  const int64_t seconds = options.GetInt("wait_seconds", 60);
  Require(seconds >= 1 && seconds <= kMostSeconds, "option wait_seconds is from 1 to ",
          kMostSeconds, ", not ", seconds);
  return static_cast<int32_t>(seconds * 1000);
}

// Its chip is null unless the options name one.
Target TargetOf(const Options& options) {
  return {.chip = options.Has("chip") ? &ChipNamed(options.GetString("chip", "")) : nullptr,
          .allows_hf32 = Flag(options, "allow_hf32"),
          .allows_float16 = Flag(options, "allow_float16")};
}

class CompiledModel : public Executable {
 public:
  CompiledModel(std::shared_ptr<const Install> install, StreamOptions options)
      : stream_(std::move(install), options) {}

  void Compile(Graph graph, const CompileOptions& options, Target target, Host& host) {
    const PassContext context{
        .host = host,
        .level = options.level,
        .disabled = options.skip_passes,
        .evaluator =
            [&](const Graph& constant) {
              Host silent;
              return Program(constant, stream_, {.target = target}, silent).Run({}, silent);
            },
        .verify = false};
    stream_.Use(host, [&] {
      target.chip = &stream_.chip();
      for (const Pass& pass : GraphPasses()) ApplyPass(pass, graph, context);
    });
    if (host.WantsSnapshot("optimized")) host.Snapshot("optimized", graph);
    const Policy policy{.keep_weights = IsEnabled(kKeepWeights, context),
                        .defer_synchronization = IsEnabled(kDeferSynchronization, context),
                        .reuse_buffers = IsEnabled(kReuseBuffers, context)};
    program_.emplace(std::move(graph), stream_,
                     ProgramOptions{policy, IsEnabled(kPruneCalls, context), target, true}, host);
  }

  void Prepare(std::span<const Value> inputs, Host& host) override {
    const ProfileRange range(host, "prepare");
    stream_.Use(host, [&] { program_->Prepare(inputs, host); });
  }

  std::vector<Value> Run(std::span<const Value> inputs, Host& host) override {
    const ProfileRange range(host, "run");
    std::vector<Value> outputs;
    stream_.Use(host, [&] { outputs = program_->Run(inputs, host); });
    return outputs;
  }

 private:
  Stream stream_;
  std::optional<Program> program_;
};

class Ascend : public Backend {
 public:
  std::unique_ptr<Executable> Compile(const Model& model, const CompileOptions& options,
                                      Host& host) override {
    const ProfileRange range(host, "compile");
    const Target target = TargetOf(options.options);
    const StreamOptions stream{options.device, target.chip, WaitMilliseconds(options.options)};
    const bool require_hardware = Flag(options.options, "require_hardware");
    const std::shared_ptr<const Install> install = GetInstall();
    if (require_hardware && install->simulated())
      throw Unavailable("require_hardware is set, but ", install->root(), " is the simulator");

    Graph graph = model.graph();
    // What replaces a node has no control edges, but keeps its place.
    OrderByControlEdges(graph);
    ApplyHostConverters(graph, host);
    Verify(graph);
    RefuseWhatIsTooNew(graph);
    if (host.WantsSnapshot("import")) host.Snapshot("import", graph);
    auto compiled = std::make_unique<CompiledModel>(install, stream);
    compiled->Compile(std::move(graph), options, target, host);
    return compiled;
  }

  BackendTraits Traits(const Options& options) override {
    return {.levels = {0, 1, 2, 3},
            .snapshots = true,
            .host_operators = true,
            .arithmetic = ArithmeticOf(TargetOf(options))};
  }

  std::vector<Device> Devices(const Options& options) override {
    return ListDevices(*GetInstall(), TargetOf(options).chip);
  }

  std::vector<std::string> Passes(int level, const Options&) override {
    std::vector<Pass> passes = GraphPasses();
    passes.insert(passes.end(), {kPruneCalls, kKeepWeights, kReuseBuffers, kDeferSynchronization});
    std::vector<std::string> names;
    for (const Pass& pass : passes) {
      const bool skippable = pass.level > 0 && pass.level <= level;
      if (skippable && std::ranges::count(names, pass.name) == 0) names.push_back(pass.name);
    }
    return names;
  }

 private:
  std::string ArithmeticOf(Target target) {
    try {
      if (target.chip == nullptr) target.chip = &InstalledChip(*GetInstall());
    } catch (const Error&) {
      // A machine without a device may still plan a run. Devices() says what is wrong.
      return "";
    }
    return target.Arithmetic();
  }

  // CANN is looked for at first use.
  std::shared_ptr<const Install> GetInstall() {
    const std::lock_guard lock(mutex_);
    if (!install_) install_ = std::make_shared<const Install>();
    return install_;
  }

  std::mutex mutex_;
  std::shared_ptr<const Install> install_;
};

}  // namespace
}  // namespace assay::ascend

ASSAY_PLUGIN(plugin) {
  plugin.AddBackend(
      {.name = "ascend",
       .summary = "Huawei's Ascend processors through CANN, or a simulator where there is no CANN",
       .options =
           {{"chip", "910B, 910 or 310P, which the simulator then is. Default: the device's"},
            {"wait_seconds", "the longest wait for the device. Default: 60"},
            {"require_hardware", "true refuses to run on the simulator. Default: false"},
            {"allow_hf32", "true lets products of float32 run in HF32 on a 910B. Default: false"},
            {"allow_float16", "true lets them run in float16 on a 910 or 310P. Default: false"}}},
      std::make_shared<assay::ascend::Ascend>());
}
