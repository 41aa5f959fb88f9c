#include "assay/checker/values.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "assay/base/error.h"
#include "assay/base/text.h"
#include "assay/checker/compare.h"
#include "assay/checker/spread.h"
#include "assay/onnx/randomness.h"
#include "assay/plugin/arithmetic.h"

namespace assay {
namespace {

ToleranceRule RuleFor(const Evidence& evidence, const Options& options) {
  for (const char* key : {"rtol", "atol", "ulps"}) {
    const double bound = options.GetDouble(key, 0);
    if (!std::isfinite(bound) || bound < 0)
      throw InvalidInput("option ", key, " must be a number, 0 or more");
  }
  return [&](const Tensor& expected) {
    const Tolerance own = options.Has("ulps")    ? Ulps(options.GetDouble("ulps", 0))
                          : evidence.tolerance   ? *evidence.tolerance
                          : evidence.from_oracle ? OracleTolerance(expected)
                                                 : Tolerance();
    return Tolerance{options.GetDouble("rtol", own.rtol), options.GetDouble("atol", own.atol),
                     own.ulps};
  };
}

bool HasOwnTolerance(const Evidence& evidence, const Options& options) {
  return evidence.tolerance || options.Has("rtol") || options.Has("atol") || options.Has("ulps");
}

// Whether a run of the oracle takes seconds. Time itself would make verdicts differ by machine.
bool IsCostly(const Evidence& evidence) {
  constexpr int64_t kManyElements = 1 << 20;
  int64_t elements = 0;
  for (const auto& [name, constant] : evidence.model.graph().constants) elements += constant.size();
  for (const Value& input : evidence.inputs)
    elements += input.is_tensor() ? input.tensor().size() : 0;
  return elements > kManyElements;
}

// By output, for those that differ from the oracle's; or none, if a fixed tolerance is to judge.
std::vector<std::optional<Spread>> ComputeSpreads(
    const Evidence& evidence, const Options& options,
    const std::map<std::string, std::string>& random) {
  const std::string arithmetic = evidence.arithmetic + " " + options.GetString("arithmetic", "");
  // Refuses a mistake in it even where nothing differs.
  ParseArithmetic(arithmetic);
  const std::vector<std::string>& names = evidence.model.graph().outputs;
  std::vector<std::optional<Spread>> spreads(names.size());
  if (!evidence.expected || !evidence.from_oracle || !evidence.run_rounded ||
      HasOwnTolerance(evidence, options))
    return spreads;
  for (size_t i = 0; i < names.size(); ++i) {
    if (!random.contains(names[i])) spreads[i].emplace((*evidence.expected)[i], evidence.actual[i]);
  }
  Widen(spreads, IsCostly(evidence),
        [&](int sample) { return evidence.run_rounded(sample, arithmetic); });
  return spreads;
}

bool AllAgree(const std::vector<Value>& expected, const std::vector<Value>& actual,
              const ToleranceRule& rule) {
  return std::ranges::equal(
      expected, actual, [&](const Value& a, const Value& b) { return !FindMismatch(a, b, rule); });
}

bool HaveSameTypes(const std::vector<Value>& a, std::span<const Value> b) {
  return std::ranges::equal(a, b.first(std::min(a.size(), b.size())),
                            [](const Value& x, const Value& y) { return TypeOf(x) == TypeOf(y); });
}

// Whether the backend's shapes differ from the stored ones, and rounding alone can give both.
bool RoundingExplainsShapes(const Evidence& evidence) {
  if (!evidence.run_rounded || HaveSameTypes(*evidence.expected, evidence.actual)) return false;
  // Among these samples, each choice is made both ways.
  constexpr int kSamples = 4;
  bool stored = false;
  bool actual = false;
  for (int sample = 0; sample < kSamples; ++sample) {
    const std::vector<Value> outputs = evidence.run_rounded(sample, evidence.arithmetic);
    stored |= HaveSameTypes(*evidence.expected, outputs);
    actual |= HaveSameTypes(evidence.actual, outputs);
  }
  return stored && actual;
}

// The stored outputs have failed the cell. They can be wrong too, so say what the oracle thinks.
Verdict WeighSecondOpinion(const Evidence& evidence, const Options& options,
                           const std::string& faults) {
  const std::vector<Value>& exact = *evidence.second_opinion;
  // The stored outputs are then only one of the right answers, so the oracle judges instead.
  if (RoundingExplainsShapes(evidence)) {
    if (!HaveSameTypes(exact, evidence.actual)) {
      return {Verdict::kInconclusive, "rounding alone changes the shape of its outputs",
              Verdict::kNotOpen};
    }
    Evidence by_oracle = evidence;
    by_oracle.expected = std::exchange(by_oracle.second_opinion, std::nullopt);
    by_oracle.from_oracle = true;
    return CheckValues(by_oracle, options);
  }
  const ToleranceRule rule = RuleFor(evidence, options);
  if (AllAgree(*evidence.expected, exact, rule))
    return {Verdict::kFail, faults + "\nthe oracle agrees with the stored outputs"};
  if (!AllAgree(exact, evidence.actual, rule))
    return {Verdict::kFail, faults + "\nthe oracle agrees with neither"};
  // Where a sum cancels, ONNX's default tolerance can be finer than the stored outputs' own
  // rounding. They then reject the exact result, to which the backend was held just above, at that
  // same tolerance.
  if (!HasOwnTolerance(evidence, options) &&
      AllAgree(*evidence.expected, exact, LastPlaceTolerance)) {
    return {Verdict::kPass,
            "it matches the oracle; the stored outputs are too noisy for their tolerance, and "
            "reject the exact result as well: " +
                faults.substr(0, faults.find('\n'))};
  }
  return {Verdict::kFail,
          faults + "\nthe oracle agrees with the backend, so suspect the stored outputs"};
}

}  // namespace

Verdict CheckValues(const Evidence& evidence, const Options& options) {
  const ToleranceRule rule = RuleFor(evidence, options);
  const Graph& graph = evidence.model.graph();
  if (evidence.actual.size() != graph.outputs.size()) {
    return {Verdict::kFail, StrCat("expected ", Counted(std::ssize(graph.outputs), "output"),
                                   ", actual ", evidence.actual.size())};
  }
  if (evidence.expected && evidence.expected->size() != graph.outputs.size()) {
    throw InvalidInput("there are ", evidence.expected->size(), " expected values for ",
                       Counted(std::ssize(graph.outputs), "output"));
  }
  if (graph.outputs.empty()) return {Verdict::kInconclusive, "the graph has no outputs"};
  const std::map<std::string, std::string> random =
      RandomValues(graph, NamedInputs(graph, evidence.inputs));

  const std::vector<std::optional<Spread>> spreads = ComputeSpreads(evidence, options, random);

  std::vector<std::string> faults;
  Verdict verdict{Verdict::kPass};
  // Keeps the first among those that excuse the case least.
  const auto doubt = [&](const std::string& message, Verdict::Openness openness) {
    const bool excuses_less = verdict.openness != Verdict::kNotOpen &&
                              openness != Verdict::kRandom && openness != verdict.openness;
    if (verdict.kind == Verdict::kPass || excuses_less)
      verdict = {Verdict::kInconclusive, message, openness};
  };
  for (size_t i = 0; i < graph.outputs.size(); ++i) {
    const std::string& name = graph.outputs[i];
    const Value& actual = evidence.actual[i];
    std::optional<std::string> fault;
    if (spreads[i]) {
      fault = spreads[i]->Fault();
      if (const std::optional<Verdict> why = fault ? std::nullopt : spreads[i]->Doubt())
        doubt(StrCat("output '", name, "': ", why->message), why->openness);
    } else if (evidence.expected && !random.contains(name)) {
      fault = FindMismatch((*evidence.expected)[i], actual, rule);
    } else if (!Conforms(actual, graph.TypeOf(name))) {
      fault = StrCat("declared as ", graph.TypeOf(name), ", actual ", TypeOf(actual));
    } else if (random.contains(name)) {
      doubt(StrCat("output '", name, "' depends on the random draws of ", random.at(name)),
            Verdict::kRandom);
    } else {
      doubt("there are no outputs to compare with", Verdict::kNotOpen);
    }
    if (fault) faults.push_back(StrCat("output '", name, "': ", *fault));
  }
  if (faults.empty()) return verdict;

  constexpr size_t kFaultsShown = 3;
  if (const size_t count = faults.size(); count > kFaultsShown) {
    faults.resize(kFaultsShown);
    faults.push_back(
        StrCat("and ", Counted(static_cast<int64_t>(count - kFaultsShown), "more output")));
  }
  if (evidence.expected)
    faults.back() +=
        evidence.from_oracle ? " (judged by the oracle)" : " (judged by the stored outputs)";
  if (evidence.expected && evidence.second_opinion && random.empty())
    return WeighSecondOpinion(evidence, options, StrJoin(faults, "\n"));
  return {Verdict::kFail, StrJoin(faults, "\n")};
}

ComponentInfo ValuesInfo() {
  return {.name = "values",
          .summary = "Compares values, shapes and types with the stored outputs or the oracle's",
          .options = {
              {"rtol", "relative tolerance for floats, in place of the case's"},
              {"atol", "absolute tolerance for floats, in place of the case's"},
              {"ulps", "tolerance for floats in units in the last place, in place of the case's"},
              {"arithmetic", "how loose the backend may be, such as float32=float16+Exp=8"}}};
}

}  // namespace assay
