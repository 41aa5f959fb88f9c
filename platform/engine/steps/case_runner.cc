#include "assay/engine/steps/case_runner.h"

#include <algorithm>
#include <utility>

#include "assay/base/error.h"
#include "assay/base/stopwatch.h"
#include "assay/base/text.h"
#include "assay/engine/memory/memory_estimate.h"
#include "assay/engine/options/failure.h"
#include "assay/engine/steps/cell_runner.h"
#include "assay/engine/steps/deviation.h"
#include "assay/engine/steps/fed_sets.h"
#include "assay/engine/steps/invention.h"
#include "assay/engine/steps/reproducer.h"
#include "assay/host/binding.h"
#include "assay/matrix/filter.h"
#include "assay/onnx/full_check.h"
#include "assay/onnx/newer_onnx.h"
#include "assay/onnx/shared_weights.h"

namespace assay {
namespace {

Outcome OutcomeOfCurrentError() {
  const Error error = CurrentError();
  return {error.kind() == ErrorKind::kUnsupported ? Status::kInconclusive : Status::kError,
          OneLine(error.what())};
}

std::string AbsenceOf(const std::string& dim_axis) {
  return StrCat("no input has the dimension '", dim_axis.substr(kDimAxis.size()),
                "', so it runs at one value of that axis");
}

std::optional<Tolerance> ToleranceUnder(const OverrideValues& values,
                                        std::optional<Tolerance> own) {
  if (!values.rtol && !values.atol) return own;
  const Tolerance rest = own.value_or(Tolerance());
  return Tolerance{values.rtol.value_or(rest.rtol), values.atol.value_or(rest.atol)};
}

RunSettings SettingsUnder(const JobOptions& options, RunSettings settings) {
  if (!options.judges) settings.spec.checkers.clear();
  for (const std::string& pass : options.without_passes) {
    if (!pass.starts_with(kHostPassPrefix)) settings.spec.skip_passes.push_back(pass);
    std::erase_if(settings.spec.passes, [&](const ComponentSpec& own) {
      return StrCat(kHostPassPrefix, NameOfTool(own)) == pass;
    });
  }
  return settings;
}

RunContext WithSettings(const RunContext& context, const std::optional<RunSettings>& changed) {
  return {changed ? *changed : context.settings,
          context.registry,
          context.devices,
          context.listener,
          context.host,
          context.executors};
}

std::string TextIfSmall(const Model& model) {
  constexpr size_t kMostBytes = 1 << 14;
  return model.weights().empty() && model.bytes().size() <= kMostBytes ? model.ToText() : "";
}

// On the oracle only the passes are under test, and a lost function looks like a new operator.
void BlameForUnknownOperator(const PreparedCase& prepared, Outcome& outcome) {
  if (outcome.status != Status::kUnsupported || prepared.changed_by.empty()) return;
  const std::vector<std::string> before = FactsOf(prepared.data.model.graph()).operators;
  for (const std::string& op : FactsOf(prepared.model.graph()).operators) {
    if (op.find("::") == std::string::npos || std::ranges::count(before, op) > 0 ||
        outcome.message.find(op) == std::string::npos)
      continue;
    outcome = {Status::kError,
               StrCat("pass ", StrJoin(prepared.changed_by, " or "),
                      " left an operator that no function and no plugin defines: ", op)};
  }
}

// Takes a job's cells in order, and does each step that they share when the first of them needs it.
class JobRunner {
 public:
  JobRunner(const CaseJob& job, CaseState& state, const RunContext& context)
      : job_(job),
        state_(state),
        context_(context),
        is_trial_(job.in_memory || job.reuses_case),
        from_file_(!is_trial_ && !job.invention) {}

  DetailedResult Run(const Cell& cell) {
    const Stopwatch stopwatch;
    const double waited = SecondsWaited();
    const std::optional<Outcome> obstacle = GetReady(cell);
    CellRun run = obstacle ? CellRun{*obstacle} : RunOnBackend(cell);
    // The oracle and the backend may then have seen different weights, so even a pass is in doubt.
    if (const std::string path =
            state_.prepared ? FindChangedWeightFile(state_.prepared->data.model) : "";
        !path.empty())
      run = {{Status::kInconclusive, path + " changed while the case ran"}};
    DetailedResult detailed{ResultOf(cell, run), obstacle.has_value()};
    Result& result = detailed.result;
    // A case that cannot be read has nothing to save, and nothing to run again.
    const bool failed = FailsTheRun(result.status) && state_.prepared;
    if (failed) context_.listener.OnPhase(Phase::kSave);
    if (result.status == Status::kFail && !is_trial_) {
      result.deviation = MeasureDeviation(CaseAsRun(run).data, CaseAsRun(run).oracle_outputs,
                                          run.execution.output_sets);
    }
    if (failed && job_.options.saves_failures) Save(run, result);
    if (state_.prepared &&
        job_.options.returns >= (failed ? JobOptions::kDataOfFailures : JobOptions::kAllData)) {
      // The caller keeps the case for long, and must not die if the user rewrites its files.
      const auto& [model, data_sets, tolerance] = CaseAsRun(run).data;
      if (!is_trial_)
        detailed.data =
            std::make_shared<const Case>(Case{WithCopiedWeights(model), data_sets, tolerance});
      detailed.oracle_outputs = CaseAsRun(run).oracle_outputs;
      detailed.outputs = std::move(run.execution.output_sets);
      if (failed && applied_passes_ && !failed_pass_ && !state_.prepared->changed_by.empty())
        detailed.rewritten = TextIfSmall(state_.prepared->model);
    }
    result.seconds =
        std::max(0.0, stopwatch.seconds() - run.overhead_seconds - (SecondsWaited() - waited));
    return detailed;
  }

 private:
  const PreparedCase& CaseAsRun(const CellRun& run) const {
    return run.as_fed ? *run.as_fed : *state_.prepared;
  }

  // Returns what keeps the cell from running, if anything.
  std::optional<Outcome> GetReady(const Cell& cell) {
    if (!state_.mode || (from_file_ && !SameVariant(*state_.mode, cell.mode))) {
      state_.mode = cell.mode;
      state_.variant.reset();
      state_.prepared.reset();
      state_.facts = {};
      applied_passes_.reset();
    }
    // The rules first go by the cell's name and axes alone, so that an excluded case is not read.
    OverrideValues values = ApplyRules(cell);
    if (!values.skip_reason.empty()) return Outcome{Status::kSkipped, values.skip_reason};
    if (!state_.loaded && !state_.unreadable) Load();
    if (state_.unreadable) return state_.unreadable;
    try {
      if (job_.options.validates) FullCheck(state_.loaded->model);
      if (!state_.variant) {
        context_.listener.OnPhase(Phase::kFake);
        const CellSpec& spec = context_.settings.spec;
        state_.variant =
            from_file_ ? MakeVariant(*state_.loaded, cell.mode, spec.inputs, context_.host,
                                     spec.sizes, SeedOf(job_.source, cell.mode, context_.settings))
                       : Variant{*state_.loaded};
        state_.facts = FactsOf(state_.variant->data.model.graph());
        values = ApplyRules(cell);
      }
      context_.listener.OnFacts(state_.facts);
      for (const std::string& reason : {values.skip_reason, state_.variant->skip_reason}) {
        if (!reason.empty()) return Outcome{Status::kSkipped, reason};
      }
      for (const std::string& axis : state_.variant->absent_dims) {
        if (RunsAtAnEarlierValue(cell, axis)) return Outcome{Status::kSkipped, AbsenceOf(axis)};
      }
      if (!state_.prepared) state_.prepared = Prepare(cell.mode);
      Reserve(state_.memory);
      if (state_.prepared->ignores_seed && RunsAtAnEarlierValue(cell, kSeedAxis))
        return Outcome{Status::kSkipped, "nothing in it is faked, so it runs at one seed"};
    } catch (const std::exception&) {
      return OutcomeOfCurrentError();
    }
    state_.prepared->data.tolerance = ToleranceUnder(values, state_.variant->data.tolerance);
    return state_.prepared->obstacle;
  }

  // Returns whether the filters and exclusions keep, for some shard, a cell that differs from this
  // one only by an earlier value of the axis.
  bool RunsAtAnEarlierValue(const Cell& cell, std::string_view axis) const {
    const std::string* own = ValueOn(cell.mode, axis);
    if (own == nullptr) return false;
    Cell other = cell;
    const auto accepts = [&](const std::string& filter) {
      return filter.empty() || FilterAccepts(filter, other.name);
    };
    for (const AxisValue& earlier : job_.first_values) {
      if (earlier.axis != axis) continue;
      if (earlier.value == *own) break;
      *std::ranges::find(other.mode.axes, axis, &AxisValue::axis) = earlier;
      other.name = CellName(job_.source.name, other.mode);
      if (std::ranges::all_of(context_.settings.filters, accepts) &&
          OverridesFor(other, state_.facts, context_.settings.overrides).skip_reason.empty())
        return true;
    }
    return false;
  }

  OverrideValues ApplyRules(const Cell& cell) {
    const CellSpec& spec = context_.settings.spec;
    OverrideValues values = from_file_ ? ValuesFor(context_.settings, cell, state_.facts)
                                       : OverrideValues{"", spec.timeout, spec.rtol, spec.atol};
    timeout_seconds_ =
        job_.options.timeout.value_or(values.timeout.value_or(kDefaultTimeoutSeconds));
    context_.listener.OnTimeout(timeout_seconds_);
    return values;
  }

  void Load() {
    context_.listener.OnPhase(Phase::kLoad);
    try {
      if (from_file_) {
        uint64_t bytes = 0;
        const auto reserve = [&](const std::string& path) {
          Reserve(bytes += MemoryToRead(path, path == job_.source.model_path));
        };
        state_.loaded =
            LoadCase(job_.source, job_.source.digest == 0 ? &state_.digest : nullptr, reserve);
      } else {
        state_.loaded = job_.invention ? InventCase(job_, context_) : *job_.in_memory;
      }
    } catch (const std::exception&) {
      const ErrorKind kind = CurrentError().kind();
      // A wrong option or base would be wrong for every graph.
      if (job_.invention && kind == ErrorKind::kInvalidInput) throw;
      state_.unreadable = OutcomeOfCurrentError();
      if (IsAboutNewerElementType(CurrentError())) state_.unreadable->status = Status::kUnsupported;
      if (job_.invention && kind == ErrorKind::kUnsupported)
        state_.unreadable->status = Status::kSkipped;
    }
  }

  PreparedCase Prepare(const Mode& mode) {
    const Variant& variant = *state_.variant;
    const auto reserve_for = [&](const Case& data) {
      Reserve(state_.memory = MemoryToRun(data, context_.host));
    };
    // The cases of ONNX's suites of operators are tiny, and estimating them would take inference.
    const bool has_placeholders = job_.source.has_placeholder_weights();
    if (job_.source.suite.empty() || has_placeholders)
      reserve_for({WithSizes(variant.data.model, variant.sizes), variant.data.data_sets});
    PreparedCase prepared = FakeWhatIsLacking(job_.source, variant, mode, context_, from_file_);
    if (prepared.obstacle || !job_.options.judges) return prepared;
    // The faker has chosen the sizes of any open dimensions only now.
    const Graph& graph = prepared.data.model.graph();
    const auto is_open = [&](const std::string& input) { return !graph.TypeOf(input).is_static(); };
    if (has_placeholders ||
        (!prepared.faked_inputs.empty() && std::ranges::any_of(graph.inputs, is_open)))
      reserve_for(prepared.data);
    if (!job_.oracle_failure.empty() && SameVariant(mode, job_.cells.front().mode)) {
      prepared.no_oracle =
          StrCat("the oracle, ", context_.settings.spec.oracle.name, ", ", job_.oracle_failure);
    }
    AskOracle(job_.source, prepared, context_);
    ImproveFakedInputs(job_.source, variant, mode, prepared, context_);
    if (from_file_ && context_.settings.spec.steps > 0) {
      AddDecodingSteps(job_.source, mode, prepared, context_);
      reserve_for(prepared.data);
    }
    return prepared;
  }

  void Reserve(uint64_t bytes) {
    // Asking costs a round trip, and small jobs are covered by what the budget leaves over.
    constexpr uint64_t kLeastReserved = 32 << 20;
    if (bytes <= std::max(reserved_, kLeastReserved)) return;
    const Stopwatch stopwatch;
    context_.listener.ReserveMemory(reserved_ = bytes);
    seconds_reserving_ += stopwatch.seconds();
  }

  double SecondsWaited() const { return seconds_reserving_ + context_.devices.seconds_waited(); }

  CellRun RunOnBackend(const Cell& cell) {
    if (!job_.options.runs_backend) return {};
    PreparedCase& prepared = *state_.prepared;
    const std::string* chosen = ValueOn(cell.mode, kPassAxis);
    std::optional<RunSettings> settings;
    if (chosen)
      settings.emplace(context_.settings).spec.passes = PassesOf(context_.settings.spec, cell.mode);
    const RunContext context = WithSettings(context_, settings);
    if (const std::string passes = chosen ? *chosen : ""; applied_passes_ != passes) {
      applied_passes_ = passes;
      failed_pass_ = ApplyPasses(prepared, context);
    }
    if (failed_pass_) return {*failed_pass_};
    CellRun run =
        RunAndDiagnoseCell(prepared, {job_.source, cell}, timeout_seconds_, is_trial_, context);
    if (cell.mode.backend.name == "reference") BlameForUnknownOperator(prepared, run.outcome);
    return run;
  }

  Result ResultOf(const Cell& cell, const CellRun& run) const {
    const Execution& execution = run.execution;
    Result result{.cell = cell,
                  .case_name = job_.source.name,
                  .status = run.outcome.status,
                  .message = run.outcome.message,
                  .compile_seconds = execution.compile_seconds,
                  .run_seconds = execution.run_seconds,
                  .faked_inputs = state_.prepared ? state_.prepared->faked_inputs : "",
                  .facts = state_.facts,
                  .device = execution.device ? execution.device->name : "",
                  .simulated = execution.device && execution.device->simulated,
                  .contents = state_.digest != 0 ? StrCat(state_.digest) : "",
                  .judged_by = run.judged_by,
                  .open_by_nature = run.outcome.open_by_nature,
                  .accuracy = run.outcome.accuracy,
                  .wrong_value = run.outcome.wrong_value,
                  .timing = execution.timing,
                  .used_code = execution.used_code};
    for (const CellOfCase& earlier : run.earlier_cells) result.after.push_back(earlier.cell.name);
    for (size_t i = 0; applied_passes_ && i < state_.prepared->changed_by.size(); ++i)
      result.properties.push_back(StrCat(kChangedByProperty, state_.prepared->changed_by[i]));
    if (state_.variant) result.absent_dims = state_.variant->absent_dims;
    if (result.status == Status::kPass && result.message.empty() && !result.absent_dims.empty())
      result.message = AbsenceOf(result.absent_dims.back());
    return result;
  }

  void Save(CellRun& run, Result& result) const {
    Attachments& attachments = run.execution.attachments;
    if (const std::string output = context_.listener.Output(); !output.empty())
      attachments["output.txt"].insert(0, output);
    RecordFailure(context_.settings, job_.source, attachments, result, run.earlier_cells);
    if (result.folder.empty()) return;
    context_.listener.OnFailure(result);
    const std::string problem =
        SaveReproducer(CaseAsRun(run).data, CaseAsRun(run).oracle_outputs,
                       run.execution.output_sets, context_.settings.out, result.folder);
    if (!problem.empty()) result.message.insert(CauseOf(result).size(), "\nnot saved: " + problem);
  }

  const CaseJob& job_;
  CaseState& state_;
  const RunContext& context_;
  const bool is_trial_;
  const bool from_file_;
  uint64_t reserved_ = 0;
  double seconds_reserving_ = 0;
  // The rest belongs to the latest cell.
  double timeout_seconds_ = 0;
  std::optional<std::string> applied_passes_;
  std::optional<Outcome> failed_pass_;
};

}  // namespace

void RunJob(const CaseJob& job, CaseState& state, const RunContext& context,
            const std::function<bool(DetailedResult)>& deliver) {
  const ScopedHost binding(context.host);
  std::optional<RunSettings> changed;
  if (!job.options.without_passes.empty() || !job.options.judges)
    changed = SettingsUnder(job.options, context.settings);
  const RunContext own = WithSettings(context, changed);
  if (!job.reuses_case) state = {};
  JobRunner runner(job, state, own);
  for (const Cell& cell : job.cells) {
    if (!deliver(runner.Run(cell))) break;
  }
  if (!job.in_memory && !job.reuses_case) state = {};
}

}  // namespace assay
