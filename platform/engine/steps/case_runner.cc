#include "assay/engine/steps/case_runner.h"

#include <algorithm>
#include <utility>

#include "assay/base/error.h"
#include "assay/base/stopwatch.h"
#include "assay/base/text.h"
#include "assay/engine/options/failure.h"
#include "assay/engine/steps/cell_runner.h"
#include "assay/engine/steps/deviation.h"
#include "assay/engine/steps/prepared_case.h"
#include "assay/engine/steps/reproducer.h"
#include "assay/host/binding.h"
#include "assay/matrix/filter.h"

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

// Takes a job's cells in order, and does each step that they share when the first of them needs it.
class JobRunner {
 public:
  JobRunner(const CaseJob& job, const RunContext& context) : job_(job), context_(context) {}

  Result Run(const Cell& cell) {
    const Stopwatch stopwatch;
    const double waited = context_.devices.seconds_waited();
    std::optional<Outcome> obstacle = GetReady(cell);
    CellRun run =
        obstacle ? CellRun{std::move(*obstacle)}
                 : RunAndDiagnoseCell(*prepared_, {job_.source, cell}, timeout_seconds_, context_);
    Result result{.cell = cell,
                  .case_name = job_.source.name,
                  .faked_inputs = prepared_ ? prepared_->faked_inputs : "",
                  .facts = facts_};
    CopyToResult(run, result);
    if (digest_ != 0) result.contents = StrCat(digest_);
    if (variant_) result.absent_dims = variant_->absent_dims;
    if (result.status == Status::kPass && result.message.empty() && !result.absent_dims.empty())
      result.message = AbsenceOf(result.absent_dims.back());
    // A case that cannot be read has nothing to save, and nothing to run again.
    if (FailsTheRun(result.status) && prepared_) Save(run, result);
    result.seconds =
        stopwatch.seconds() - run.overhead_seconds - (context_.devices.seconds_waited() - waited);
    result.seconds = std::max(result.seconds, 0.0);
    return result;
  }

  void SaveUnsavedFailure() {
    GetReady(job_.cells.at(0));
    if (prepared_) {
      SaveReproducer(prepared_->data, prepared_->oracle_outputs, {}, context_.settings.out,
                     job_.unsaved_failure);
    }
  }

 private:
  // Returns what keeps the cell from running, if anything.
  std::optional<Outcome> GetReady(const Cell& cell) {
    if (mode_ == nullptr || !SameVariant(*mode_, cell.mode)) {
      mode_ = &cell.mode;
      variant_.reset();
      prepared_.reset();
      facts_ = {};
    }
    // First by its name and axes alone, so that an excluded case is not even read.
    OverrideValues overridden = Treat(cell);
    if (!overridden.skip_reason.empty()) return Outcome{Status::kSkipped, overridden.skip_reason};
    if (unreadable_) return unreadable_;
    try {
      if (!variant_) {
        Vary();
        overridden = Treat(cell);
      }
      for (const std::string& reason : {overridden.skip_reason, variant_->skip_reason}) {
        if (!reason.empty()) return Outcome{Status::kSkipped, reason};
      }
      for (const std::string& axis : variant_->absent_dims) {
        if (RunsAtAnEarlierValue(cell, axis)) return Outcome{Status::kSkipped, AbsenceOf(axis)};
      }
      if (!prepared_) prepared_ = PrepareCase(job_, *variant_, cell.mode, context_);
      if (prepared_->ignores_seed && RunsAtAnEarlierValue(cell, kSeedAxis))
        return Outcome{Status::kSkipped, "nothing in it is faked, so it runs at one seed"};
    } catch (const std::exception&) {
      return OutcomeOfCurrentError();
    }
    prepared_->data.tolerance = ToleranceUnder(overridden, variant_->data.tolerance);
    return prepared_->obstacle;
  }

  // Whether the filters and exclusions keep, for some shard, a cell that differs from this one only
  // by an earlier value of the axis.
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
          OverridesFor(other, facts_, context_.settings.overrides).skip_reason.empty())
        return true;
    }
    return false;
  }

  OverrideValues Treat(const Cell& cell) {
    OverrideValues overridden = OverridesFor(cell, facts_, context_.settings.overrides);
    timeout_seconds_ = overridden.timeout.value_or(kDefaultTimeoutSeconds);
    context_.listener.OnTimeout(timeout_seconds_);
    return overridden;
  }

  void Vary() {
    if (!loaded_) {
      context_.listener.OnPhase(Phase::kLoad);
      try {
        loaded_ = LoadCase(job_.source, job_.source.digest == 0 ? &digest_ : nullptr);
      } catch (const std::exception&) {
        unreadable_ = OutcomeOfCurrentError();
        throw;
      }
    }
    context_.listener.OnPhase(Phase::kFake);
    variant_ = MakeVariant(*loaded_, *mode_, context_.host);
    facts_ = FactsOf(variant_->data.model.graph());
    context_.listener.OnFacts(facts_);
  }

  void Save(CellRun& run, Result& result) const {
    context_.listener.OnPhase(Phase::kSave);
    if (result.status == Status::kFail) {
      result.deviation =
          MeasureDeviation(prepared_->data, prepared_->oracle_outputs, run.execution.output_sets);
    }
    Attachments& attachments = run.execution.attachments;
    if (const std::string output = context_.listener.Output(); !output.empty())
      attachments["output.txt"].insert(0, output);
    RecordFailure(context_.settings, job_.source, attachments, result, run.earlier_cells);
    if (result.folder.empty()) return;
    context_.listener.OnFailure(result);
    const std::string problem =
        SaveReproducer(prepared_->data, prepared_->oracle_outputs, run.execution.output_sets,
                       context_.settings.out, result.folder);
    if (!problem.empty()) result.message.insert(CauseOf(result).size(), "\nnot saved: " + problem);
  }

  const CaseJob& job_;
  const RunContext& context_;
  std::optional<Case> loaded_;
  // Only if the runner lacks it.
  uint64_t digest_ = 0;
  std::optional<Outcome> unreadable_;
  // Of the latest cell.
  double timeout_seconds_ = 0;
  // The rest is of the latest cell's variant.
  const Mode* mode_ = nullptr;
  std::optional<Variant> variant_;
  CaseFacts facts_;
  std::optional<PreparedCase> prepared_;
};

}  // namespace

void RunCase(const CaseJob& job, const RunSettings& settings, Registry& registry,
             DevicePool& devices, ExecutorPool& executors, RunListener& listener) {
  BaseHost host(registry, listener);
  const ScopedHost binding(host);
  const RunContext context{settings, registry, devices, listener, host, &executors};
  JobRunner runner(job, context);
  if (!job.unsaved_failure.empty()) return runner.SaveUnsavedFailure();
  for (const Cell& cell : job.cells) {
    if (!listener.OnResult(runner.Run(cell))) return;
  }
}

}  // namespace assay
