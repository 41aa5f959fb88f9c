#include "assay/run/cell_runner.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include "assay/base/error.h"
#include "assay/base/stopwatch.h"
#include "assay/host/binding.h"
#include "assay/ir/edges.h"
#include "assay/onnx/schema.h"

namespace assay {
namespace {

// Adds the time until the end of its scope, even if that comes by an exception.
class Timed {
 public:
  explicit Timed(double& total) : total_(total) {}
  ~Timed() { total_ += stopwatch_.seconds(); }

 private:
  double& total_;
  Stopwatch stopwatch_;
};

// The run's stubs, each on top of the one before.
class StubStack {
 public:
  explicit StubStack(Host& base) : base_(base) {}
  ~StubStack() {
    while (!stubs_.empty()) stubs_.pop_back();
  }

  void Push(const ComponentSpec& spec, Registry& registry) {
    try {
      stubs_.emplace_back(spec.name, registry.GetStub(spec.name)(top(), spec.options));
    } catch (const Error& error) {
      throw error.In("stub ", spec.name);
    }
  }

  Host& top() { return stubs_.empty() ? base_ : *stubs_.back().second; }

  void Finish(Attachments& attachments) {
    for (; !stubs_.empty(); stubs_.pop_back()) {
      try {
        attachments.merge(stubs_.back().second->Finish());
      } catch (const Error& error) {
        throw error.In("stub ", stubs_.back().first);
      }
    }
  }

 private:
  Host& base_;
  std::vector<std::pair<std::string, std::unique_ptr<Stub>>> stubs_;
};

// Keeps the first warnings and errors, for the checkers.
class Complaints : public Host {
 public:
  using Host::Host;

  void Log(LogLevel level, std::string_view source, std::string_view message) override {
    constexpr int kMostOfALevel = 100;
    Host::Log(level, source, message);
    const std::lock_guard lock(mutex_);
    if (level < LogLevel::kWarning || ++counts_[level] > kMostOfALevel) return;
    records_.push_back({level, std::string(source), std::string(message)});
  }

  std::vector<LogRecord> records() {
    const std::lock_guard lock(mutex_);
    return records_;
  }

 private:
  std::mutex mutex_;
  std::map<LogLevel, int> counts_;
  std::vector<LogRecord> records_;
};

// What the checkers need beyond the outputs.
struct Execution {
  std::unique_ptr<Executable> executable;
  std::vector<std::vector<Value>> inputs_after;
  std::vector<LogRecord> log;
  std::string arithmetic;
  // What the backend threw.
  std::optional<Error> failure;
};

// Where a cell's model runs.
struct Target {
  ComponentSpec backend;
  int level;
  int device;
};

// Compiles once, and runs every data set.
Execution Execute(const PreparedCase& prepared, const Target& target, const RunContext& context,
                  Host& stubs, CellRun& run) {
  Complaints host(&stubs);
  const ScopedHost binding(host);
  Execution execution;
  try {
    context.listener.OnPhase(Phase::kCompile);
    const ComponentSpec& spec = target.backend;
    const std::shared_ptr<Backend> backend = context.registry.GetBackend(spec.name);
    CompileOptions options{.level = target.level,
                           .device = target.device,
                           .threads = context.settings.threads,
                           .options = spec.options};
    options.skip_passes.insert(context.settings.skip_passes.begin(),
                               context.settings.skip_passes.end());
    {
      const Timed timed(run.compile_seconds);
      execution.executable = backend->Compile(prepared.model, options, host);
    }
    execution.arithmetic = backend->Traits(spec.options).arithmetic;
    for (const DataSet& set : prepared.data.data_sets) {
      const std::vector<Value>& inputs = execution.inputs_after.emplace_back(CloneInputs(set));
      if (!run.actual.empty()) context.listener.OnPhase(Phase::kCompile);
      {
        const Timed timed(run.compile_seconds);
        execution.executable->Prepare(inputs, host);
      }
      context.listener.OnPhase(Phase::kRun);
      const Timed timed(run.run_seconds);
      run.actual.push_back(execution.executable->Run(inputs, host));
    }
  } catch (const Error& error) {
    execution.failure = error;
  }
  execution.log = host.records();
  return execution;
}

Outcome ExplainFailure(const Error& error, const PreparedCase& prepared, const Target& target,
                       const RunContext& context) {
  if (error.kind() == ErrorKind::kCrashed) return {Status::kCrash, error.what()};
  if (error.kind() != ErrorKind::kUnsupported) return {Status::kError, error.what()};
  std::string invented;
  ForEachNode(prepared.model.graph(), [&](const Node& node) {
    if (!node.domain.empty() || node.opset > LatestOpset() || SinceVersion(node) ||
        context.host.FindOperator(node.op))
      return;
    invented =
        StrCat("the model is not valid: ONNX has no operator ", node.op, " at opset ", node.opset);
  });
  if (!invented.empty()) return {Status::kError, invented};
  // An optimisation that makes a supported graph unsupported is a bug.
  const int lowest = context.registry.GetBackend(target.backend.name)
                         ->Traits(target.backend.options)
                         .lowest_level();
  if (target.level != lowest) {
    CellRun unused;
    const std::optional<Error> refusal =
        Execute(prepared, {target.backend, lowest, target.device}, context, context.host, unused)
            .failure;
    if (!refusal || refusal->kind() != ErrorKind::kUnsupported) {
      return {Status::kError, StrCat("refused at level ", target.level, " but not at level ",
                                     lowest, ": ", error.what())};
    }
  }
  return {Status::kUnsupported, error.what()};
}

Evidence EvidenceFor(const PreparedCase& prepared, size_t set_index, const CellRun& run,
                     const Execution& execution, Host& host) {
  const DataSet& set = prepared.data.data_sets[set_index];
  Evidence evidence{.model = prepared.data.model,
                    .actual = run.actual[set_index],
                    .expected = set.outputs ? set.outputs : prepared.oracle_outputs[set_index],
                    .from_oracle = !set.outputs,
                    .tolerance = prepared.data.tolerance,
                    .attachments = run.attachments,
                    .inputs_after = execution.inputs_after[set_index],
                    .log = execution.log,
                    .arithmetic = execution.arithmetic};
  evidence.run_again = [&](std::span<const Value> inputs) {
    return execution.executable->Run(Clones(inputs), host);
  };
  for (const std::optional<Value>& input : set.inputs) evidence.inputs.push_back(*input);
  return evidence;
}

// Which of two outcomes that are no failure a cell reports: the higher, or else the first.
int Precedence(const Outcome& outcome) {
  if (outcome.status == Status::kPass) return outcome.message.empty() ? 0 : 1;
  return outcome.open_by_nature ? 2 : 3;
}

// The first failure, or else the first doubt, or else the first note.
Outcome Judge(PreparedCase& prepared, const CellRun& run, const Execution& execution,
              const RunContext& context) {
  context.listener.OnPhase(Phase::kCheck);
  Outcome outcome{Status::kPass};
  const std::vector<DataSet>& sets = prepared.data.data_sets;
  for (size_t i = 0; i < sets.size(); ++i) {
    Evidence evidence = EvidenceFor(prepared, i, run, execution, context.host);
    if (prepared.oracle_outputs[i]) evidence.run_rounded = RoundedOutputs(prepared, i, context);
    const std::string where = sets.size() > 1 ? sets[i].name + ": " : "";
    for (const ComponentSpec& checker : context.settings.checkers) {
      try {
        const Checker check = context.registry.GetChecker(checker.name);
        Verdict verdict = check(evidence, checker.options);
        if (verdict.kind == Verdict::kFail && sets[i].outputs && !evidence.second_opinion) {
          evidence.second_opinion = SecondOpinion(prepared, i, context);
          if (evidence.second_opinion) verdict = check(evidence, checker.options);
        }
        if (verdict.kind == Verdict::kFail) return {Status::kFail, where + verdict.message};
        Outcome own{Status::kPass, verdict.message.empty() ? "" : where + verdict.message};
        if (verdict.kind == Verdict::kInconclusive) {
          const std::string cause = evidence.expected ? "" : ": " + prepared.no_oracle;
          own = {Status::kInconclusive, where + verdict.message + cause,
                 verdict.openness == Verdict::kRandom ||
                     (verdict.openness == Verdict::kUnspecified && prepared.ignores_seed)};
        }
        if (Precedence(own) > Precedence(outcome)) outcome = std::move(own);
      } catch (const Error& error) {
        throw error.In("checker ", checker.name);
      }
    }
  }
  return outcome;
}

std::string JudgesOf(const PreparedCase& prepared) {
  const bool stored = std::ranges::any_of(
      prepared.data.data_sets, [](const DataSet& set) { return set.outputs.has_value(); });
  const bool oracle = std::ranges::any_of(prepared.oracle_outputs,
                                          [](const auto& outputs) { return outputs.has_value(); });
  if (stored) return oracle ? "both" : "stored";
  return oracle ? "oracle" : "";
}

bool IsJudgedByItself(const PreparedCase& prepared, const Target& target,
                      const RunSettings& settings) {
  if (target.backend.name != settings.oracle.name || target.level != 0 ||
      !settings.passes.empty() || target.backend.options.values != settings.oracle.options.values)
    return false;
  return std::ranges::any_of(prepared.oracle_outputs,
                             [](const auto& outputs) { return outputs.has_value(); });
}

}  // namespace

CellRun RunCell(PreparedCase& prepared, const Mode& mode, const RunContext& context) {
  CellRun run;
  try {
    context.listener.OnPhase(Phase::kCompile);
    Target target{BackendOf(mode), mode.level};
    const HeldDevice held = context.HoldDevice(target.backend);
    target.device = held.index;
    run.device = held.device;
    context.listener.OnDevice(*held.device);
    StubStack stubs(context.host);
    for (const ComponentSpec& stub : context.settings.stubs) stubs.Push(stub, context.registry);
    Execution execution = Execute(prepared, target, context, stubs.top(), run);
    // Explaining a failure may compile again, and the cell has room for one model on its device.
    if (execution.failure) execution.executable.reset();
    stubs.Finish(run.attachments);
    if (!execution.failure) run.judged_by = JudgesOf(prepared);
    run.outcome = execution.failure ? ExplainFailure(*execution.failure, prepared, target, context)
                                    : Judge(prepared, run, execution, context);
    if (run.outcome.status == Status::kCrash) context.devices.Forget(target.backend);
    if (run.outcome.status == Status::kPass &&
        IsJudgedByItself(prepared, target, context.settings)) {
      run.outcome.message = "it is its own oracle here, so this shows only that it runs repeatably";
    }
    // The executable goes with this scope.
    context.listener.OnPhase(Phase::kRelease);
  } catch (const std::exception&) {
    run.outcome = {Status::kError, CurrentError().what()};
  }
  return run;
}

}  // namespace assay
