#include "assay/gtest/judging.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "assay/base/error.h"
#include "assay/base/text.h"
#include "assay/engine/inputs/input_search.h"
#include "assay/engine/steps/cell_runner.h"
#include "assay/gtest/environment.h"
#include "assay/gtest/failed_case.h"
#include "assay/gtest/running_test.h"
#include "assay/gtest/test_engine.h"

namespace assay {
namespace {

// A test may make a RunResult by hand.
const internal::RunDetails& DetailsOf(const RunResult& run) {
  static const auto& none = *new internal::RunDetails;
  return run.details ? *run.details : none;
}

bool HasFakedInputs(const RunResult& run) {
  return run.faked.size() == run.inputs.size() && std::ranges::count(run.faked, true) > 0;
}

// Returns the run's inputs, with new ones for this graph in the place of those that were faked.
std::vector<Value> FakeAgain(const Graph& graph, const RunResult& run, uint64_t seed, int attempt) {
  NamedValues given;
  for (size_t i = 0; i < run.inputs.size(); ++i) {
    if (!run.faked[i]) given[graph.inputs[i]] = run.inputs[i];
  }
  return CompleteInputs(graph, given, std::nullopt, DetailsOf(run).faker, seed, attempt);
}

// Says which of the oracle's outputs is all NaN or one constant because of the range that the run's
// inputs were faked from. It is empty if there is none.
std::string DoubtAboutFakedInputs(const Graph& graph, const RunResult& run,
                                  const std::vector<Value>& expected) {
  if (!HasFakedInputs(run)) return "";
  const auto doubt_after_search = [&](bool in_other_ranges) {
    const auto attempt = [&](int number, bool redraw) -> std::optional<OracleRun> {
      try {
        OracleRun other{
            FakeAgain(graph, run, 2 * number + (redraw ? 1 : 0), in_other_ranges ? number : 0)};
        other.outputs = RunOnOracle(graph, other.inputs);
        return other;
      } catch (const Error&) {
        return std::nullopt;
      }
    };
    OracleHost host;
    return SearchInputs(graph, run.faked, {run.inputs, expected}, attempt, host)
        .value_or(ChosenInputs())
        .doubt;
  };
  // The usual range is at fault if other seeds do not help, and other ranges do.
  const std::string doubt = doubt_after_search(/*in_other_ranges=*/false);
  return !doubt.empty() && doubt_after_search(/*in_other_ranges=*/true) != doubt ? doubt : "";
}

std::vector<double> FloatsOf(const Value& value) {
  return value.is_tensor() && IsFloat(value.tensor().dtype()) ? value.tensor().ToDoubles()
                                                              : std::vector<double>();
}

// A test that gives NaN or an infinity is asking what becomes of it.
std::string DoubtAboutNan(const Graph& graph, const RunResult& run,
                          const std::vector<Value>& expected) {
  for (const Value& input : run.inputs) {
    if (!std::ranges::all_of(FloatsOf(input), [](double x) { return std::isfinite(x); })) return "";
  }
  for (size_t i = 0; i < expected.size(); ++i) {
    const std::vector<double> numbers = FloatsOf(expected[i]);
    if (!numbers.empty() && std::ranges::all_of(numbers, [](double x) { return std::isnan(x); }))
      return StrCat("the inputs make output '", graph.outputs[i],
                    "' all NaN, so a match proves nothing");
  }
  return "";
}

struct Judgement {
  std::optional<std::string> failure;
  std::vector<Value> expected;
};

Judgement Judge(const Graph& graph, const RunResult& run, const ComponentSpec& checker,
                const Attachments& attachments) {
  TestEngine engine;
  engine.context.registry.CheckOptions(ComponentKind::kChecker, checker.name, checker.options);
  engine.settings.spec.checkers = {checker};
  PreparedCase prepared(CaseInMemory(graph, {run.inputs}));
  AskOracle({.model_path = "the graph"}, prepared, engine.context);
  Execution execution = DetailsOf(run).execution;
  execution.output_sets = {run.outputs};
  execution.arithmetic = run.arithmetic;
  execution.attachments = attachments;
  const Outcome outcome =
      JudgeExecution(prepared, execution, {DetailsOf(run).run_again}, engine.context);
  if (outcome.status != Status::kFail && outcome.status != Status::kPass)
    throw InvalidInput("the run cannot be judged: ", outcome.message);
  Judgement judgement{.expected = prepared.oracle_outputs[0].value_or(std::vector<Value>())};
  if (outcome.status == Status::kPass) return judgement;
  judgement.failure = outcome.message;
  if (run.details)
    OfferCase(outcome.message, SaverOfFailedCase(graph, run, judgement.expected, checker));
  return judgement;
}

// Inputs are faked to reach past the kinks of the graph that runs. The original may have others,
// such as a Clip that a pass has lost, so the oracle runs both graphs on inputs faked for that.
std::optional<std::string> FindDifferenceAtKinks(const Graph& original, const RunResult& run,
                                                 const ComponentSpec& checker) {
  if (!HasFakedInputs(run) || original == run.graph) return std::nullopt;
  RunResult other = run;
  try {
    other.inputs = FakeAgain(original, run, BaseSeed(), 0);
    if (other.inputs == FakeAgain(run.graph, run, BaseSeed(), 0)) return std::nullopt;
    other.outputs = RunOnOracle(run.graph, other.inputs);
    const std::optional<std::string> failure = Judge(original, other, checker, {}).failure;
    if (!failure) return std::nullopt;
    return "the two graphs differ, even on the oracle, for inputs that suit the original:\n" +
           *failure;
  } catch (const Error&) {
    // The run itself has had its verdict, and the oracle need not know the graph that ran.
    return std::nullopt;
  }
}

}  // namespace

std::vector<Value> CompleteInputs(const Model& model, NamedValues given, std::optional<DType> cast,
                                  const ComponentSpec& faker, uint64_t seed, int attempt) {
  for (auto& [name, value] : given) {
    if (!value.is_tensor()) continue;
    const Tensor tensor = ConvertTensor(value.tensor(), cast.value_or(value.tensor().dtype()));
    value = tensor.dtype() == DType::kFloat32 ? ConvertTensor(tensor, CellDType()) : tensor;
  }
  const DataSet set{.inputs = InputsByPlace(model.graph(), given)};
  if (given.size() == set.inputs.size()) return InputsOf(set);
  TestEngine engine;
  if (!faker.name.empty()) engine.settings.spec.faker = faker;
  return FakeInputs(model, set.inputs, seed, attempt, engine.context);
}

std::optional<std::string> internal::FindFailure(const Graph& graph, const RunResult& run,
                                                 const std::string& checker, const Options& options,
                                                 const Attachments& attachments) {
  return Judge(graph, run, {checker, options}, attachments).failure;
}

std::optional<std::string> internal::FindWrongValues(const Graph& graph, const RunResult& run,
                                                     const Options& options) {
  const ComponentSpec checker{"values", options};
  const Judgement judgement = Judge(graph, run, checker, {});
  if (judgement.failure) return judgement.failure;
  if (auto difference = FindDifferenceAtKinks(graph, run, checker)) return difference;
  std::string doubt = DoubtAboutFakedInputs(graph, run, judgement.expected);
  if (doubt.empty()) doubt = DoubtAboutNan(graph, run, judgement.expected);
  if (!doubt.empty())
    throw InvalidInput("the run cannot be judged: ", doubt, "; give it inputs that suit the graph");
  return std::nullopt;
}

}  // namespace assay
