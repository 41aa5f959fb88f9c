#include "assay/workflows/triage/triage_state.h"

#include <algorithm>
#include <utility>

#include "assay/base/str_cat.h"
#include "assay/base/text.h"
#include "assay/engine/steps/prepared_case.h"
#include "assay/results/cause/cause.h"
#include "assay/results/cause/error_text.h"
#include "assay/workflows/triage/candidate.h"

namespace assay {

std::string SymptomOf(const DetailedResult& run) {
  const Result& result = run.result;
  if (result.status == Status::kTimeout) return ToString(result.status);
  if (result.status != Status::kFail)
    return StrCat(result.status, " ", GeneralErrorText(result, run.data->model.graph()));
  const std::string cause = GeneralCause(CauseOf(result));
  return StrCat(result.status, " ", cause.substr(0, cause.find(':')));
}

ValueSets InputSetsOf(const Case& data) {
  ValueSets inputs;
  for (const DataSet& set : data.data_sets) inputs.push_back(InputsOf(set));
  return inputs;
}

TriageState::TriageState(const TriageRequest& asked, Session& own_session)
    : request(asked),
      session(own_session),
      subject(asked.failure),
      original(asked.failure.data),
      mode(asked.failure.result.cell.mode),
      full_timeout(
          ValuesFor(session.settings(), asked.failure.result.cell, asked.failure.result.facts)
              .timeout.value_or(kDefaultTimeoutSeconds)),
      triage{.failure = asked.failure.result, .nodes_before = original->model.graph().nodes.size()},
      rounding_(own_session.settings(), asked.threads),
      slowest_(triage.failure.status == Status::kTimeout ? 0 : triage.failure.seconds) {
  ForgetFindings();
}

// A candidate that hangs must not take the whole budget, and a hang is known by outlasting by far
// whatever has ended.
double TriageState::TrialTimeout() {
  constexpr double kLeastSeconds = 2;
  constexpr double kMargin = 10;
  const std::lock_guard lock(mutex_);
  const double enough = std::max(kLeastSeconds, kMargin * slowest_);
  return full_timeout > 0 ? std::min(full_timeout, enough) : enough;
}

void TriageState::ForgetFindings() {
  triage = {.failure = triage.failure,
            .fails_at = {mode.level},
            .nodes_before = triage.nodes_before,
            .reduced = subject,
            .trials = triage.trials};
  const Graph& graph = original->model.graph();
  if (const std::optional<size_t> node = NodeGiving(graph, triage.failure.wrong_value))
    triage.first_wrong_node = DescribePlace(graph.nodes[*node]);
  if (original == request.failure.data) return;
  triage.notes.push_back(
      StrCat("The model is large, so its levels and blame are those of the ",
             Counted(std::ssize(graph.nodes), "node"),
             " at its first wrong value. The rest was not searched for more bugs."));
}

void TriageState::NarrowTo(DetailedResult part) {
  subject = std::move(part);
  original = subject.data;
  slowest_ = subject.result.seconds;
  ForgetFindings();
}

std::string TriageState::DescribePlace(const Node& node) const {
  const std::vector<Node>& nodes = request.failure.data->model.graph().nodes;
  const auto found = std::ranges::find(nodes, node.outputs, &Node::outputs);
  return StrCat(Describe(node), ", node ", found - nodes.begin() + 1, " of ", nodes.size());
}

CasePtr TriageState::CaseOf(const Graph& graph, const ValueSets& inputs) const {
  Case data = CaseInMemory(graph, inputs);
  data.tolerance = original->tolerance;
  return std::make_shared<const Case>(std::move(data));
}

std::optional<ValueSets> TriageState::Evaluate(const Graph& graph, const ValueSets& inputs,
                                               int level, JobOptions options) {
  options.returns = JobOptions::kAllData;
  options.judges = !options.runs_backend;
  options.timeout = full_timeout;
  DetailedResult run = Try(CaseOf(graph, inputs), level, std::move(options));
  for (std::optional<std::vector<Value>>& outputs : run.oracle_outputs) {
    if (outputs) run.outputs.push_back(std::move(*outputs));
  }
  if (run.outputs.size() != inputs.size()) return std::nullopt;
  return std::move(run.outputs);
}

std::optional<ValueSets> TriageState::EvaluateAsGiven(const Graph& graph, const ValueSets& inputs,
                                                      bool on_backend) {
  return Evaluate(graph, inputs, request.levels.empty() ? 0 : request.levels[0],
                  {.runs_backend = on_backend, .without_passes = PassesOfRun()});
}

std::vector<std::string> TriageState::PassesOfRun() const {
  std::vector<std::string> names;
  for (const ComponentSpec& pass : session.settings().spec.passes)
    names.push_back(StrCat(kHostPassPrefix, NameOfTool(pass)));
  return names;
}

bool TriageState::PassesOnOnnxRuntime(const CasePtr& data) {
  return PassesOn({{"onnxruntime"}}, data, PassesOfRun());
}

bool TriageState::PassesOnReference(const CasePtr& data) {
  Mode witness{{"reference"}};
  if (const std::string* passes = ValueOn(mode, kPassAxis))
    witness.axes = {{std::string(kPassAxis), *passes}};
  return PassesOn(witness, data, {});
}

bool TriageState::PassesOn(const Mode& witness, const CasePtr& data,
                           std::vector<std::string> without) {
  if (mode.backend.name == witness.backend.name) return false;
  CaseJob job = JobFor(data, 0, {.timeout = full_timeout, .without_passes = std::move(without)});
  job.cells = {{CellName(job.source.name, witness), witness}};
  return session.Run(std::move(job), [&] { return IsWithinBudget(); })[0].result.status ==
         Status::kPass;
}

CaseJob TriageState::JobFor(const CasePtr& data, int level, JobOptions options) const {
  const std::string& name = triage.failure.case_name;
  const Mode own{mode.backend, level, mode.axes};
  return {{name, name}, data, {}, {{CellName(name, own), own}}, std::move(options)};
}

bool TriageState::IsWithinBudget() const {
  return request.budget_seconds == 0 || stopwatch_.seconds() < request.budget_seconds;
}

bool TriageState::RoundingExplainsFailure() {
  const std::lock_guard lock(rounding_mutex_);
  if (!rounding_explains_failure_) {
    rounding_explains_failure_ =
        triage.failure.status == Status::kFail &&
        rounding_.Explains(JobFor(original, mode.level, {.timeout = full_timeout}),
                           subject.outputs);
  }
  return *rounding_explains_failure_;
}

DetailedResult TriageState::Try(const CasePtr& data, int level, JobOptions options) {
  if (!options.timeout) options.timeout = TrialTimeout();
  if (rounding_.HasStatedTolerance(*data))
    options.returns = std::max(options.returns, JobOptions::kDataOfFailures);
  const CaseJob job = JobFor(data, level, options);
  const auto within_budget = [&] { return IsWithinBudget(); };
  DetailedResult trial = session.Run(job, within_budget)[0];
  trial.data = data;
  if (trial.case_at_fault) trial.result.status = Status::kSkipped;
  // Under a tight tolerance, any part of the graph would fail, and no skipped pass would cure it.
  if (trial.result.status == Status::kFail && !RoundingExplainsFailure() &&
      rounding_.Explains(job, trial.outputs, within_budget))
    trial.result.status = Status::kPass;

  if (!options.runs_backend) return trial;
  const std::lock_guard lock(mutex_);
  ++triage.trials;
  if (trial.result.status != Status::kTimeout) slowest_ = std::max(slowest_, trial.result.seconds);
  return trial;
}

bool TriageState::Fails(const CasePtr& data, int level, std::vector<std::string> without) {
  return Try(data, level, {.without_passes = std::move(without)}).result.status ==
         triage.failure.status;
}

// An error, a crash or a hang is fixed by running to the end, whatever the checkers then say.
bool TriageState::IsCure(Status status) const {
  if (triage.failure.status == Status::kFail) return status == Status::kPass;
  return status == Status::kPass || status == Status::kInconclusive || status == Status::kFail;
}

bool TriageState::IsFixedWithout(const CasePtr& data, std::vector<std::string> without) {
  return IsCure(Try(data, mode.level, {.without_passes = std::move(without)}).result.status);
}

void TriageState::Publish() {
  triage.seconds = stopwatch_.seconds();
  if (request.on_progress) request.on_progress(triage);
}

Triage TriageState::Finish() {
  triage.seconds = stopwatch_.seconds();
  return std::move(triage);
}

}  // namespace assay
