#include "assay/engine/steps/cell_runner.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "assay/base/error.h"
#include "assay/base/stopwatch.h"
#include "assay/base/text.h"
#include "assay/engine/steps/executor_pool.h"
#include "assay/engine/steps/fed_sets.h"
#include "assay/ir/edges.h"
#include "assay/onnx/schema.h"

namespace assay {
namespace {

// A backend is right to refuse an operator that does not exist, or inputs that do not suit the
// model.
Outcome OutcomeOfFailure(const Execution& execution, const PreparedCase& prepared, Host& host) {
  Outcome outcome{execution.status, execution.message};
  if (FailsTheRun(execution.status) && execution.compiled && !prepared.faked_inputs.empty() &&
      !prepared.no_oracle.empty()) {
    return {
        Status::kInconclusive,
        StrCat("the backend failed on faked inputs that may not suit the model, so store some: ",
               execution.message, "\nnothing could check them, since ", prepared.no_oracle)};
  }
  if (execution.status != Status::kUnsupported) return outcome;
  ForEachNode(prepared.model.graph(), [&](const Node& node) {
    if (!node.domain.empty() || node.opset > LatestOpset() || SinceVersion(node) ||
        host.FindOperator(node.op))
      return;
    outcome = {Status::kError, StrCat("the model is not valid: ONNX has no operator ", node.op,
                                      " at opset ", node.opset)};
  });
  return outcome;
}

Evidence EvidenceFor(const PreparedCase& prepared, size_t set_index, const Execution& execution) {
  const DataSet& set = prepared.data.data_sets[set_index];
  Evidence evidence{.model = prepared.data.model,
                    .inputs = InputsOf(set),
                    .actual = execution.output_sets.at(set_index),
                    .expected = set.outputs ? set.outputs : prepared.oracle_outputs[set_index],
                    .from_oracle = !set.outputs,
                    .tolerance = prepared.data.tolerance,
                    .attachments = execution.attachments,
                    .inputs_after = InputsOf(set),
                    .log = execution.log,
                    .arithmetic = execution.arithmetic};
  for (const ChangedInput& input : execution.changed_inputs) {
    if (input.set == set_index) evidence.inputs_after.at(input.index) = input.value;
  }
  return evidence;
}

// The name of a set that an option has made says nothing, so this line gives its sizes.
std::string SizesLine(const Graph& graph, const DataSet& set) {
  std::set<std::string> sizes;
  for (size_t i = 0; i < graph.inputs.size(); ++i) {
    const Shape declared = graph.TypeOf(graph.inputs[i]).shape.value_or(Shape());
    const Shape actual = TypeOf(set.inputs[i].value()).shape.value_or(Shape());
    for (size_t axis = 0; axis < std::min(declared.size(), actual.size()); ++axis) {
      if (!declared[axis].symbol.empty())
        sizes.insert(StrCat(declared[axis].symbol, "=", actual[axis]));
    }
  }
  return sizes.empty() ? "" : StrCat("\n", set.name, " has ", StrJoin(sizes, ", "));
}

// Of two outcomes that are no failure, a cell reports the higher, or else the first.
int Precedence(const Outcome& outcome) {
  if (outcome.status == Status::kPass) return outcome.message.empty() ? 0 : 1;
  return outcome.open_by_nature ? 2 : 3;
}

// Keeps one row for each value, with the worst of each figure that any data set gave it.
class WorstAccuracy {
 public:
  void Add(std::vector<Accuracy> rows) {
    for (Accuracy& row : rows) {
      const auto [place, is_new] = places_.try_emplace({row.value, row.is_layer}, rows_.size());
      if (is_new) {
        rows_.push_back(std::move(row));
        continue;
      }
      Accuracy& worst = rows_[place->second];
      worst.worst_error = std::max(worst.worst_error, row.worst_error);
      worst.cosine = std::min(worst.cosine, row.cosine);
      worst.signal_to_noise = std::min(worst.signal_to_noise, row.signal_to_noise);
      worst.bound = std::max(worst.bound, row.bound);
    }
  }

  std::vector<Accuracy> Take() { return std::move(rows_); }

 private:
  std::map<std::pair<std::string, bool>, size_t> places_;
  std::vector<Accuracy> rows_;
};

// A stored output that a checker fails is held against the oracle's too.
Verdict AskChecker(const ComponentSpec& checker, PreparedCase& prepared, size_t set_index,
                   Evidence& evidence, const RunContext& context) {
  try {
    const Checker check = context.registry.GetChecker(checker.name);
    Verdict verdict = check(evidence, checker.options);
    if (verdict.kind != Verdict::kFail || evidence.from_oracle || evidence.second_opinion ||
        !verdict.wrong_value.empty())
      return verdict;
    evidence.second_opinion = SecondOpinion(prepared, set_index, context);
    if (!evidence.second_opinion) return verdict;
    evidence.run_rounded = RoundedOutputs(prepared, set_index, context);
    return check(evidence, checker.options);
  } catch (const Error& error) {
    throw error.In("checker ", checker.name);
  }
}

std::string JudgesOf(const PreparedCase& prepared) {
  const bool stored = std::ranges::any_of(
      prepared.data.data_sets, [](const DataSet& set) { return set.outputs.has_value(); });
  const bool oracle = std::ranges::any_of(prepared.oracle_outputs,
                                          [](const auto& outputs) { return outputs.has_value(); });
  if (stored) return oracle ? "both" : "stored";
  return oracle ? "oracle" : "";
}

bool IsJudgedByItself(const PreparedCase& prepared, const ExecutionRequest& request,
                      const RunSettings& settings) {
  if (request.backend.name != settings.spec.oracle.name || request.level != 0 ||
      !settings.spec.passes.empty() ||
      request.backend.options.values != settings.spec.oracle.options.values)
    return false;
  return std::ranges::any_of(prepared.oracle_outputs,
                             [](const auto& outputs) { return outputs.has_value(); });
}

ExecutionRequest RequestFor(const PreparedCase& prepared, const Mode& mode, double timeout_seconds,
                            const RunSettings& settings) {
  ExecutionRequest request{.timeout_seconds = timeout_seconds,
                           .model = prepared.model,
                           .backend = BackendOf(mode),
                           .level = mode.level,
                           .threads = settings.threads,
                           .skip_passes = settings.spec.skip_passes};
  for (const DataSet& set : prepared.data.data_sets) {
    request.input_sets.push_back(InputsOf(set));
    request.fed_sets.push_back(set.fed);
  }
  return request;
}

bool GiveTheSameEvidence(const Execution& a, const Execution& b) {
  return a.output_sets == b.output_sets && a.attachments == b.attachments && a.log.empty() &&
         b.log.empty() && a.changed_inputs.empty() && b.changed_inputs.empty();
}

// A bug may show only after an earlier run, so a graph that is to show its place needs that run
// too.
const DataSet* SetBefore(const Case& data, const Graph& graph, std::span<const Value> inputs) {
  if (graph.inputs != data.model.graph().inputs) return nullptr;
  for (size_t i = 1; i < data.data_sets.size(); ++i) {
    if (std::ranges::equal(data.data_sets[i].inputs, inputs)) return &data.data_sets[i - 1];
  }
  return nullptr;
}

// Has the executor run the request, and judges the outputs. `earlier` is another attempt of the
// same cell, or null.
CellRun ExecuteAndJudge(PreparedCase& prepared, Executor& executor, ExecutionRequest request,
                        const CellRun* earlier, const RunContext& context) {
  using Step = ExecutionRequest::Step;
  request.keeps_model = context.executors->keeps_models();
  // The oracle could not have the device while the kept model holds it.
  const bool holds_device_of_oracle =
      request.keeps_model && request.backend.name == context.settings.spec.oracle.name;
  if (holds_device_of_oracle) {
    for (size_t i = 0; i < prepared.data.data_sets.size(); ++i) {
      if (prepared.data.data_sets[i].outputs) SecondOpinion(prepared, i, context);
    }
  }
  CellRun run;
  // A later step that fails becomes the cell's failure, whatever a checker makes of it.
  std::optional<Execution> later_failure;
  const auto execute = [&](ExecutionRequest step) {
    const Stopwatch stopwatch;
    step.timeout_seconds = request.timeout_seconds;
    Execution execution = executor.Execute(std::move(step));
    run.overhead_seconds += stopwatch.seconds() - execution.seconds;
    if (execution.status != Status::kPass && !later_failure) later_failure = execution;
    return execution;
  };
  run.execution = execute(request);
  if (std::optional<PreparedCase> as_fed = WithInputsAsFed(prepared, run.execution.output_sets))
    run.as_fed = std::make_shared<PreparedCase>(std::move(*as_fed));
  if (run.execution.status != Status::kPass) {
    run.outcome = OutcomeOfFailure(run.execution, prepared, context.host);
    return run;
  }

  // Judging a failure can take dozens of runs of the oracle.
  if (earlier && earlier->outcome.status == Status::kFail && !request.keeps_model &&
      GiveTheSameEvidence(earlier->execution, run.execution)) {
    run.outcome = earlier->outcome;
    run.judged_by = earlier->judged_by;
    run.as_fed = earlier->as_fed;
    return run;
  }

  const bool releases_for_oracle = run.as_fed && holds_device_of_oracle;
  if (releases_for_oracle) execute({Step::kRelease});
  if (run.as_fed) AskOracleAboutFedSets(*run.as_fed, context);
  PreparedCase& judged = run.as_fed ? *run.as_fed : prepared;

  bool released_too_soon = false;
  FurtherRuns further;
  further.run_graph = [&](const Graph& graph, std::span<const Value> inputs) {
    if (!executor.IsAlive()) throw Unavailable("the backend's process has ended");
    ExecutionRequest other = request;
    other.step = Step::kRunOtherModel;
    other.model = AfterPasses(graph, context);
    other.input_sets = {Clones(inputs)};
    if (const DataSet* before = SetBefore(judged.data, graph, inputs))
      other.input_sets.insert(other.input_sets.begin(), Clones(InputsOf(*before)));
    other.fed_sets.clear();
    Execution execution = executor.Execute(std::move(other));
    context.listener.OnPhase(Phase::kCheck);
    if (execution.status != Status::kPass) throw BackendFailure(execution.message);
    return std::move(execution.output_sets.at(execution.output_sets.size() - 1));
  };
  further.run_again = [&](std::span<const Value> inputs) {
    released_too_soon = !request.keeps_model;
    if (released_too_soon || releases_for_oracle || later_failure || !executor.IsAlive())
      throw Unavailable("the model has been released");
    Execution again = execute({Step::kRunAgain, {Clones(inputs)}});
    context.listener.OnPhase(Phase::kCheck);
    if (later_failure) throw BackendFailure(again.message);
    return std::move(again.output_sets.at(0));
  };
  try {
    run.judged_by = JudgesOf(judged);
    run.outcome = JudgeExecution(judged, run.execution, further, context);
  } catch (const std::exception&) {
    run.outcome = {Status::kInconclusive, CurrentError().what()};
  }
  if (released_too_soon) {
    context.executors->KeepModels();
    return ExecuteAndJudge(prepared, executor, std::move(request), earlier, context);
  }
  if (request.keeps_model && executor.IsAlive()) execute({Step::kRelease});
  if (later_failure) {
    run.outcome = {later_failure->status, later_failure->message};
    run.execution.over_memory = later_failure->over_memory;
    run.execution.attachments.merge(later_failure->attachments);
  }
  if (run.outcome.status == Status::kPass && IsJudgedByItself(prepared, request, context.settings))
    run.outcome.message = "it is its own oracle here, so this shows only that it runs repeatably";
  return run;
}

// Makes the attempts that an ExecutorPool asks for, and keeps the first and the latest.
class CellAttempts {
 public:
  CellAttempts(PreparedCase& prepared, const RunContext& context)
      : prepared_(prepared), context_(context) {
    context_.listener.OnPhase(Phase::kAwaitBackend);
  }

  ExecutorPool::AttemptResult operator()(Executor& executor, const ExecutionRequest& request) {
    const Stopwatch stopwatch;
    latest_.reset();
    CellRun run =
        ExecuteAndJudge(prepared_, executor, request, first_ ? &first_->run : nullptr, context_);
    context_.listener.OnPhase(Phase::kAwaitBackend);
    const Status status = run.outcome.status;
    const ExecutorPool::AttemptResult result{
        FailsTheRun(status), status == Status::kCrash || status == Status::kTimeout,
        run.execution.over_memory, stopwatch.seconds() - run.overhead_seconds};
    (first_ ? latest_ : first_) =
        TimedRun{std::move(run), result.seconds, result.failed ? executor.Output() : ""};
    return result;
  }

  bool has_first() const { return first_.has_value(); }
  CellRun TakeFirst() { return Take(*first_); }
  CellRun TakeLatest() { return Take(latest_ ? *latest_ : *first_); }

 private:
  struct TimedRun {
    CellRun run;
    double seconds;
    // What the backend printed.
    std::string output;
  };

  CellRun Take(TimedRun& attempt) const {
    attempt.run.overhead_seconds = stopwatch_.seconds() - attempt.seconds;
    if (!attempt.output.empty())
      attempt.run.execution.attachments.emplace("output.txt", attempt.output);
    return std::move(attempt.run);
  }

  PreparedCase& prepared_;
  const RunContext& context_;
  const Stopwatch stopwatch_;
  std::optional<TimedRun> first_;
  std::optional<TimedRun> latest_;
};

// The names stay out of the first line, by which reports and rules tell causes apart.
void NameEarlierCells(CellRun& run) {
  constexpr size_t kMostNamed = 3;
  std::vector<std::string> names;
  for (const CellOfCase& earlier : run.earlier_cells) {
    if (names.size() < kMostNamed) names.push_back(earlier.cell.name);
  }
  if (const size_t more = run.earlier_cells.size() - names.size(); more > 0)
    names.push_back(StrCat("and ", more, " more"));
  std::string& message = run.outcome.message;
  message.insert(std::min(message.find('\n'), message.size()),
                 ", but only after other cells in the same process");
  message += StrCat("\nit does not fail by itself; the damage is done, or exposed, by ",
                    StrJoin(names, ", "));
}

}  // namespace

Outcome JudgeExecution(PreparedCase& prepared, const Execution& execution,
                       const FurtherRuns& further, const RunContext& context) {
  context.listener.OnPhase(Phase::kCheck);
  Outcome outcome = prepared.doubt.value_or(Outcome{Status::kPass});
  const std::vector<DataSet>& sets = prepared.data.data_sets;
  // Each checker reports its first failure, so that a known failure cannot hide another.
  std::string failures;
  std::set<const ComponentSpec*> failed;
  WorstAccuracy accuracy;
  std::string wrong_value;
  const Components& checkers = context.settings.spec.checkers;
  const std::string no_judge = WhyOracleIsNoJudge(
      prepared.data.model.graph(), execution.operators_without_reference, *context.reference_host);
  const size_t sets_run = std::min(sets.size(), execution.output_sets.size());
  const bool has_made_sets = !context.settings.spec.sizes.empty() || HasFedInputs(prepared.data);
  for (size_t i = 0; i < sets_run && failed.size() < checkers.size(); ++i) {
    Evidence evidence = EvidenceFor(prepared, i, execution);
    evidence.run_again = further.run_again;
    evidence.run_graph = further.run_graph;
    evidence.host = context.reference_host.get();
    if (!no_judge.empty() && evidence.from_oracle) {
      evidence.expected.reset();
    } else if (prepared.oracle_outputs[i]) {
      evidence.run_rounded = RoundedOutputs(prepared, i, context);
    }
    const std::string where = sets.size() > 1 ? sets[i].name + ": " : "";
    for (const ComponentSpec& checker : checkers) {
      if (failed.contains(&checker)) continue;
      Verdict verdict;
      try {
        verdict = AskChecker(checker, prepared, i, evidence, context);
      } catch (const Error& error) {
        verdict = {Verdict::kInconclusive, error.what()};
      }
      accuracy.Add(std::move(verdict.accuracy));
      if (verdict.kind == Verdict::kFail && failed.empty()) wrong_value = verdict.wrong_value;
      Outcome own{Status::kPass, verdict.message.empty() ? "" : where + verdict.message};
      if (verdict.kind == Verdict::kFail) {
        if (has_made_sets) own.message += SizesLine(prepared.data.model.graph(), sets[i]);
        failures += failed.empty() ? own.message
                                   : StrCat(kAlsoFailsLabel, checker.name, ": ",
                                            own.message.substr(0, own.message.find('\n')));
        failed.insert(&checker);
      } else if (verdict.kind == Verdict::kInconclusive) {
        own = {Status::kInconclusive,
               own.message + (evidence.expected
                                  ? ""
                                  : ": " + (no_judge.empty() ? prepared.no_oracle : no_judge)),
               verdict.openness == Verdict::kRandom ||
                   (verdict.openness == Verdict::kUnspecified && prepared.ignores_seed)};
      }
      if (Precedence(own) > Precedence(outcome)) outcome = std::move(own);
    }
  }
  if (sets_run < sets.size()) {
    outcome = {
        Status::kInconclusive,
        StrCat(sets[sets_run].name,
               " did not run: an output that feeds it has another type or shape than it needs")};
  }
  if (!failed.empty()) outcome = {Status::kFail, std::move(failures)};
  outcome.accuracy = accuracy.Take();
  outcome.wrong_value = std::move(wrong_value);
  return outcome;
}

CellRun RunAndDiagnoseCell(PreparedCase& prepared, const CellOfCase& cell, double timeout_seconds,
                           bool is_trial, const RunContext& context) {
  CellAttempts attempts(prepared, context);
  Diagnosis diagnosis;
  try {
    diagnosis = context.executors->Run(
        RequestFor(prepared, cell.cell.mode, timeout_seconds, context.settings), cell, is_trial,
        std::ref(attempts));
  } catch (const std::exception&) {
    if (attempts.has_first()) return attempts.TakeFirst();
    // A process could not be started, or could not load the plugins.
    return {
        {Status::kInconclusive, StrCat("the backend was not reached: ", CurrentError().what())}};
  }
  if (diagnosis.kind == Diagnosis::kOwnResult) return attempts.TakeLatest();
  CellRun run = attempts.TakeFirst();
  run.earlier_cells = std::move(diagnosis.earlier_cells);
  if (diagnosis.kind == Diagnosis::kDamaged) {
    NameEarlierCells(run);
  } else {
    run.outcome.message +=
        "\nit does not fail each time on a new process, whether alone or after the cells that ran "
        "before it; one of those may have damaged the backend";
  }
  return run;
}

}  // namespace assay
