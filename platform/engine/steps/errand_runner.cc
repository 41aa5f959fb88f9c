#include "assay/engine/steps/errand_runner.h"

#include <algorithm>
#include <utility>

#include "assay/base/error.h"
#include "assay/base/stopwatch.h"
#include "assay/engine/steps/cell_runner.h"
#include "assay/engine/steps/specimen.h"
#include "assay/host/binding.h"
#include "assay/onnx/full_check.h"

namespace assay {
namespace {

Answer Fetch(const Errand& errand, const RunContext& context) {
  context.listener.OnPhase(Phase::kLoad);
  const Variant variant = MakeVariant(LoadCase(errand.source), errand.cell.mode, context.host);
  const OverrideValues overridden =
      OverridesFor(errand.cell, FactsOf(variant.data.model.graph()), context.settings.overrides);
  for (const std::string& reason : {variant.skip_reason, overridden.skip_reason}) {
    if (!reason.empty()) throw Unsupported("it is skipped: ", reason);
  }
  PreparedCase prepared = FakeWhatIsLacking(errand.source, variant, errand.cell.mode, context);
  if (prepared.obstacle) throw InvalidInput(prepared.obstacle->message);
  if (!prepared.faked_inputs.empty()) {
    AskOracle(errand.source, prepared, context);
    ImproveFakedInputs(errand.source, variant, errand.cell.mode, prepared, context);
  }
  Answer answer;
  for (const DataSet& set : prepared.data.data_sets) {
    answer.specimens.push_back(Pack(Specimen{prepared.data.model, CloneInputs(set),
                                             set.outputs.value_or(std::vector<Value>()),
                                             ToleranceUnder(overridden, variant.data.tolerance)}));
  }
  return answer;
}

Answer ListPasses(const Mode& mode, const RunContext& context) {
  Answer answer;
  for (const ComponentSpec& pass : context.settings.passes)
    answer.passes.push_back(StrCat(kHostPassPrefix, pass.name));
  for (std::string& pass :
       context.registry.GetBackend(mode.backend.name)->Passes(mode.level, BackendOf(mode).options))
    answer.passes.push_back(std::move(pass));
  return answer;
}

Answer Evaluate(Errand errand, const RunContext& context) {
  context.listener.OnPhase(Phase::kOracle);
  const Specimen specimen = Unpack(std::move(errand.specimen));
  const ComponentSpec& backend = errand.cell.mode.backend;
  if (backend.name.empty()) {
    return {.actual = Pack(RunAtLowestLevel(context.settings.oracle, specimen.model,
                                            specimen.inputs, context))};
  }
  Execution execution;
  context.executors->Try({.input_sets = {specimen.inputs},
                          .timeout_seconds = errand.timeout_seconds,
                          .model = specimen.model,
                          .backend = backend,
                          .threads = context.settings.threads},
                         [&](Executor& executor, const ExecutionRequest& request) {
                           execution = executor.Execute(request);
                           return ExecutorPool::TrialResult();
                         });
  if (execution.status != Status::kPass) throw BackendFailure(execution.message);
  return {.actual = Pack(execution.output_sets.at(0))};
}

RunSettings Without(const std::vector<std::string>& passes, RunSettings settings) {
  for (const std::string& pass : passes) {
    if (!pass.starts_with(kHostPassPrefix)) settings.skip_passes.push_back(pass);
    std::erase_if(settings.passes, [&](const ComponentSpec& own) {
      return StrCat(kHostPassPrefix, own.name) == pass;
    });
  }
  return settings;
}

}  // namespace

ErrandRunner::ErrandRunner() = default;
ErrandRunner::~ErrandRunner() = default;

void ErrandRunner::Keep(PackedSpecimen specimen) {
  const Case data = AsCase(Unpack(std::move(specimen)));
  kept_ = std::make_unique<PreparedCase>(PreparedCase{data, data.model, {std::nullopt}});
  oracle_asked_ = false;
}

Answer ErrandRunner::Invent(Errand errand, const RunContext& context) {
  context.listener.OnPhase(Phase::kFake);
  InventRequest request{.seed = errand.seed};
  if (!errand.specimen.model.empty()) {
    Specimen base = Unpack(std::move(errand.specimen));
    request.base = {base.model, std::move(base.inputs)};
  }
  request.evaluate = [&](const Graph& graph, std::span<const Value> inputs) {
    return RunAtLowestLevel(context.settings.oracle, graph, inputs, context);
  };
  const ComponentSpec& spec = context.settings.inventor;
  try {
    const auto invent = context.registry.GetFaker(spec.name).invent;
    if (!invent) throw InvalidInput("it does not invent whole graphs");
    FakeCase invented = invent(request, spec.options);
    try {
      FullCheck(invented.model);
    } catch (const Error& error) {
      throw InternalError("its graph is not valid: ", error.what());
    }
    const Graph& graph = invented.model.graph();
    if (invented.inputs.size() != graph.inputs.size() || graph.outputs.empty())
      throw InternalError("its graph has no output, or not one value for each input");
    const OverrideValues overridden = OverridesFor({}, {}, context.settings.overrides);
    Answer answer{
        .specimens = {Pack(Specimen{
            invented.model, std::move(invented.inputs), {}, ToleranceUnder(overridden, {})})}};
    Keep(answer.specimens[0]);
    return answer;
  } catch (const Error& error) {
    throw error.In("faker ", spec.name);
  }
}

Answer ErrandRunner::Try(Errand errand, const RunContext& context) {
  const Stopwatch stopwatch;
  if (!errand.specimen.model.empty()) {
    context.listener.OnPhase(Phase::kLoad);
    Keep(std::move(errand.specimen));
    try {
      if (errand.validate) FullCheck(kept_->model);
    } catch (const Error& error) {
      kept_->obstacle = {Status::kError, error.what()};
    }
  }
  if (!kept_) throw InternalError("there is no specimen to try");
  PreparedCase& prepared = *kept_;
  if (!prepared.obstacle && !std::exchange(oracle_asked_, true))
    AskOracle(errand.source, prepared, context);
  // What is wrong with the case itself says nothing of the backend.
  if (prepared.obstacle)
    return {{errand.cell, errand.source.name, Status::kSkipped, prepared.obstacle->message}};

  const RunSettings settings = Without(errand.skip_passes, context.settings);
  const RunContext trial{settings,         context.registry, context.devices,
                         context.listener, context.host,     context.executors};
  std::optional<Outcome> failed_pass = ApplyPasses(prepared, trial);
  const auto run_cell = [&] {
    const double timeout = errand.timeout_seconds;
    return errand.diagnose
               ? RunAndDiagnoseCell(prepared, {errand.source, errand.cell}, timeout, trial)
               : RunCell(prepared, errand.cell.mode, timeout, trial);
  };
  const CellRun run = failed_pass ? CellRun{std::move(*failed_pass)} : run_cell();
  Answer answer{{.cell = errand.cell,
                 .case_name = errand.source.name,
                 .seconds = stopwatch.seconds() - run.overhead_seconds,
                 .facts = FactsOf(prepared.data.model.graph())}};
  CopyToResult(run, answer.result);
  if (!errand.observe) return answer;
  if (!run.execution.output_sets.empty()) answer.actual = Pack(run.execution.output_sets[0]);
  for (const auto& outputs : {prepared.oracle_outputs[0], prepared.data.data_sets[0].outputs}) {
    if (outputs) answer.expected = Pack(*outputs);
  }
  return answer;
}

Answer ErrandRunner::Run(Errand errand, const RunSettings& settings, Registry& registry,
                         DevicePool& devices, ExecutorPool& executors, RunListener& listener) {
  BaseHost host(registry, listener);
  const ScopedHost binding(host);
  const RunContext context{settings, registry, devices, listener, host, &executors};
  listener.OnTimeout(errand.timeout_seconds);
  switch (errand.task) {
    case Errand::Task::kFetch:
      return Fetch(errand, context);
    case Errand::Task::kInvent:
      return Invent(std::move(errand), context);
    case Errand::Task::kListPasses:
      return ListPasses(errand.cell.mode, context);
    case Errand::Task::kEvaluate:
      return Evaluate(std::move(errand), context);
    case Errand::Task::kValidate:
      listener.OnPhase(Phase::kLoad);
      FullCheck(Unpack(std::move(errand.specimen)).model);
      return {};
    case Errand::Task::kTry:
      break;
  }
  return Try(std::move(errand), context);
}

}  // namespace assay
