#include "assay/checker/values.h"

#include <algorithm>
#include <cmath>

#include "assay/base/error.h"
#include "assay/base/text.h"
#include "assay/checker/compare.h"
#include "assay/onnx/randomness.h"

namespace assay {
namespace {

ToleranceRule RuleFor(const Evidence& evidence, const Options& options) {
  for (const char* key : {"rtol", "atol"}) {
    const double bound = options.GetDouble(key, 0);
    if (!std::isfinite(bound) || bound < 0)
      throw InvalidInput("option ", key, " must be a number, 0 or more");
  }
  return [&](const Tensor& expected) {
    const Tolerance own = evidence.tolerance     ? *evidence.tolerance
                          : evidence.from_oracle ? OracleTolerance(expected)
                                                 : Tolerance();
    return Tolerance{options.GetDouble("rtol", own.rtol), options.GetDouble("atol", own.atol)};
  };
}

bool AllAgree(const std::vector<Value>& expected, const std::vector<Value>& actual,
              const ToleranceRule& rule) {
  return std::ranges::equal(
      expected, actual, [&](const Value& a, const Value& b) { return !FindMismatch(a, b, rule); });
}

// The stored outputs have failed the cell. They can be wrong too, so say what the oracle thinks.
Verdict WeighSecondOpinion(const Evidence& evidence, const Options& options,
                           const std::string& faults) {
  const std::vector<Value>& exact = *evidence.second_opinion;
  const ToleranceRule rule = RuleFor(evidence, options);
  if (AllAgree(*evidence.expected, exact, rule))
    return {Verdict::kFail, faults + "\nthe oracle agrees with the stored outputs"};
  if (!AllAgree(exact, evidence.actual, rule))
    return {Verdict::kFail, faults + "\nthe oracle agrees with neither"};
  // Where a sum cancels, ONNX's default tolerance can be finer than the stored outputs' own
  // rounding. They then reject the exact result, and can judge nothing.
  const bool by_default = !evidence.tolerance && options.values.empty();
  if (by_default && AllAgree(*evidence.expected, exact, LastPlaceTolerance)) {
    return {Verdict::kInconclusive,
            "the stored outputs are too noisy for their tolerance, and reject the exact result as "
            "well: " +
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
  const std::map<std::string, std::string> random =
      RandomValues(graph, NamedInputs(graph, evidence.inputs));

  std::vector<std::string> faults;
  std::string doubt;
  for (size_t i = 0; i < graph.outputs.size(); ++i) {
    const std::string& name = graph.outputs[i];
    const Value& actual = evidence.actual[i];
    std::optional<std::string> fault;
    if (evidence.expected && !random.contains(name)) {
      fault = FindMismatch((*evidence.expected)[i], actual, rule);
    } else if (!Conforms(actual, graph.TypeOf(name))) {
      fault = StrCat("declared as ", graph.TypeOf(name), ", actual ", TypeOf(actual));
    } else if (doubt.empty()) {
      doubt = evidence.expected
                  ? StrCat("output '", name, "' depends on the random draws of ", random.at(name))
                  : "there are no outputs to compare with";
    }
    if (fault) faults.push_back(StrCat("output '", name, "': ", *fault));
  }
  if (faults.empty()) return {doubt.empty() ? Verdict::kPass : Verdict::kInconclusive, doubt};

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

Info ValuesInfo() {
  return {.name = "values",
          .summary = "Compares values, shapes and types with the stored outputs or the oracle's",
          .options = {{"rtol", "relative tolerance for floats, in place of the case's"},
                      {"atol", "absolute tolerance for floats, in place of the case's"}}};
}

}  // namespace assay
