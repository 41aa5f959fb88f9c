#include "assay/gtest/judging.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "assay/base/error.h"
#include "assay/base/process/runner_notes.h"
#include "assay/base/text.h"
#include "assay/engine/inputs/input_search.h"
#include "assay/engine/steps/cell_runner.h"
#include "assay/gtest/environment.h"
#include "assay/gtest/failed_case.h"
#include "assay/gtest/test_engine.h"
#include "assay/gtest/test_in_progress.h"
#include "assay/ir/edges.h"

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

bool IsFinite(const Value& value) {
  return std::ranges::all_of(FloatsOf(value), [](double x) { return std::isfinite(x); });
}

// A test that gives all the inputs, with NaN or an infinity, is asking what becomes of that.
std::string DoubtAboutNan(const Graph& graph, const RunResult& run,
                          const std::vector<Value>& expected) {
  const bool has_finite_inputs = std::ranges::all_of(run.inputs, IsFinite);
  if (!has_finite_inputs && !HasFakedInputs(run)) return "";
  for (size_t i = 0; i < expected.size(); ++i) {
    const std::vector<double> numbers = FloatsOf(expected[i]);
    if (numbers.empty()) continue;
    const bool is_nan = std::ranges::all_of(numbers, [](double x) { return std::isnan(x); });
    const bool overflows = has_finite_inputs && HasFakedInputs(run) &&
                           std::ranges::none_of(numbers, [](double x) { return std::isfinite(x); });
    if (is_nan || overflows) {
      return StrCat("the inputs make output '", graph.outputs[i], "' all ",
                    is_nan ? "NaN" : "infinite", ", so a match proves nothing");
    }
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
  if (run.details && !RunnersFolder().empty())
    OfferCase(outcome.message, SaverOfFailedCase(graph, run, judgement.expected, checker));
  return judgement;
}

// One run takes one branch, and may not reach the kinks of a graph that did not run. So the oracle
// runs both graphs on further draws, and then on wider ranges.
std::optional<std::string> FindDifferenceOnOtherInputs(const Graph& original, const RunResult& run,
                                                       const ComponentSpec& checker) {
  // These attempts of the faker draw from the usual range, and then up to 10, 100 and 1,000.
  constexpr int kAttempts[] = {0, 0, 0, 0, 0, 0, 0, 0, 4, 5, 9};
  constexpr int64_t kMostElementsForAll = 1 << 18;
  if (!HasFakedInputs(run) || original == run.graph) return std::nullopt;
  int64_t elements = 0;
  for (const auto& [name, weight] : original.constants) elements += weight.size();
  for (const Value& input : run.inputs) elements += input.is_tensor() ? input.tensor().size() : 0;
  uint64_t seed = BaseSeed();
  RunResult other = run;
  for (const int attempt :
       std::span(kAttempts, elements > kMostElementsForAll ? 1 : std::size(kAttempts))) {
    // A stated tolerance is meant for the usual range.
    if (attempt > 0 && !checker.options.values.empty()) break;
    try {
      other.inputs = FakeAgain(original, run, seed++, attempt);
      other.outputs = RunOnOracle(run.graph, other.inputs);
      const Judgement judgement = Judge(original, other, checker, {});
      // Right rewrites overflow at different places.
      if (judgement.failure &&
          (attempt == 0 || (std::ranges::all_of(other.outputs, IsFinite) &&
                            std::ranges::all_of(judgement.expected, IsFinite))))
        return "the two graphs differ, even on the oracle, for other inputs:\n" +
               *judgement.failure;
    } catch (const Error&) {
      // The run itself has had its verdict, and the oracle need not know the graph that ran.
      continue;
    }
  }
  return std::nullopt;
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

Graph internal::FitToRun(Graph original, const RunResult& run) {
  // What a pass has made of a bound input is no part of the original.
  original = Retype(std::move(original), DType::kFloat32, CellDType());
  NamedTensors params;
  for (const auto& [name, tensor] :
       run.details ? run.details->given_constants : run.graph.constants) {
    const DType wanted = original.TypeOf(name).dtype;
    if (std::ranges::count(original.inputs, name) > 0)
      params[name] = wanted == CellDType() && tensor.dtype() == DType::kFloat32
                         ? ConvertTensor(tensor, wanted)
                         : tensor;
  }
  original = BindParams(std::move(original), params);
  const auto uses = CountUses(original);
  const std::vector<std::string>& names = run.graph.inputs;
  if (original.inputs.size() > names.size()) {
    std::erase_if(original.inputs, [&](const std::string& name) {
      return !uses.contains(name) && std::ranges::count(names, name) == 0;
    });
  }
  if (std::ranges::is_permutation(original.inputs, names)) original.inputs = names;
  if (original.inputs.size() != run.inputs.size()) {
    throw InvalidInput("the original has the inputs ", original.inputs, ", and the graph that ran ",
                       names, "; unless a pass has lost one, use BindParams() on the original");
  }
  return original;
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
  if (auto difference = FindDifferenceOnOtherInputs(graph, run, checker)) return difference;
  std::string doubt = DoubtAboutFakedInputs(graph, run, judgement.expected);
  if (doubt.empty()) doubt = DoubtAboutNan(graph, run, judgement.expected);
  if (!doubt.empty())
    ThrowMistake(
        InvalidInput("the run cannot be judged: ", doubt, "; give it inputs that suit the graph"));
  return std::nullopt;
}

}  // namespace assay
