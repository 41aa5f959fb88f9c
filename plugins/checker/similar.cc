#include "assay/checker/similar.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "assay/base/error.h"
#include "assay/base/text.h"
#include "assay/checker/compare.h"
#include "assay/checker/similar_layers.h"
#include "assay/checker/similar_original.h"
#include "assay/checker/similar_thresholds.h"
#include "assay/onnx/randomness.h"

namespace assay {
namespace {

struct OutputComparison {
  // It is empty if the output is similar.
  std::string fault;
  bool original_has_nan = false;
  std::vector<Accuracy> figures;
};

// One float may stand for another, and one integer for another.
bool HaveSameKindAndShape(const Tensor& a, const Tensor& b) {
  return a.dims() == b.dims() && IsFloat(a.dtype()) == IsFloat(b.dtype()) &&
         (a.dtype() == DType::kString) == (b.dtype() == DType::kString);
}

OutputComparison CompareOutput(const Value& original, const Value& actual,
                               const SimilarityThresholds& thresholds) {
  const TensorList wanted = TensorsOf(original);
  const TensorList got = TensorsOf(actual);
  if (original.is_sequence() != actual.is_sequence() ||
      !std::ranges::equal(wanted, got, HaveSameKindAndShape))
    return {
        StrCat("wrong shape: the original has ", TypeOf(original), ", actual ", TypeOf(actual))};
  OutputComparison comparison;
  for (size_t i = 0; i < wanted.size(); ++i) {
    const Tensor& a = wanted[i];
    const Tensor& b = got[i];
    std::string shortfall;
    if (!IsFloat(a.dtype())) {
      shortfall = thresholds.OfLabels(a, b);
    } else if (std::ranges::any_of(a.ToDoubles(), [](double x) { return std::isnan(x); })) {
      comparison.original_has_nan = true;
    } else {
      shortfall =
          thresholds.OfNumbers(a, b, comparison.figures.emplace_back(thresholds.Measure(a, b)));
      if (shortfall.empty()) shortfall = thresholds.OfRanking(a, b);
    }
    if (shortfall.empty() || !comparison.fault.empty()) continue;
    comparison.fault = StrCat(original.is_sequence() ? StrCat("item ", i, ": ") : "",
                              "not similar to the original: ", shortfall);
  }
  return comparison;
}

std::string OperatorGiving(const std::string& value, const Graph& graph) {
  for (const Node& node : graph.nodes) {
    if (std::ranges::count(node.outputs, value) > 0) return node.qualified_op();
  }
  return "";
}

std::vector<Value> OutputsOfOriginal(const OriginalModel& original, const Graph& graph) {
  for (const std::string& name : graph.outputs) {
    if (std::ranges::count(original.graph().outputs, name) == 0)
      throw Unavailable("the original has no output '", name, "'");
  }
  return original.Compute(graph.outputs);
}

// The outputs have decided the verdict, so a backend that refuses to show more does not change it.
void AddParting(const Evidence& evidence, const OriginalModel& original,
                const SimilarityThresholds& thresholds, const std::vector<std::string>& outputs,
                Host& host, Verdict& verdict) {
  try {
    const Parting parting = FindParting(evidence, original, thresholds, outputs, host);
    verdict.accuracy.insert(verdict.accuracy.end(), parting.layers.begin(), parting.layers.end());
    verdict.wrong_value = parting.value;
    verdict.message += parting.value.empty()
                           ? "\nno layer that leads there is below the thresholds on its numbers"
                           : "\nthe models part at " + parting.description;
  } catch (const Error& error) {
    verdict.message +=
        "\nthe layer at which the models part is not known: " + OneLine(error.what());
  }
}

}  // namespace

Verdict CheckSimilar(const Evidence& evidence, const Options& options) {
  const SimilarityThresholds thresholds(options);
  const Graph& graph = evidence.model.graph();
  if (evidence.actual.size() != graph.outputs.size()) {
    return {Verdict::kFail, StrCat("expected ", Counted(std::ssize(graph.outputs), "output"),
                                   ", actual ", evidence.actual.size())};
  }
  if (graph.outputs.empty()) return {Verdict::kInconclusive, "the graph has no outputs"};
  const std::string path = options.GetString("original", "");
  if (options.Has("original") && path.empty()) throw InvalidInput("option original needs a path");
  if (path.empty() && !evidence.expected)
    return {Verdict::kInconclusive, "there are no outputs to compare with"};
  Host no_host;
  Host& host = evidence.host ? *evidence.host : no_host;
  const OriginalModel original(path, evidence, host);
  const std::vector<Value> expected =
      path.empty() ? *evidence.expected : OutputsOfOriginal(original, graph);
  const auto random = RandomValues(graph, NamedInputs(graph, evidence.inputs));

  Verdict verdict{Verdict::kPass};
  std::vector<std::string> wrong_outputs;
  std::string first_fault;
  for (size_t i = 0; i < graph.outputs.size(); ++i) {
    const std::string& name = graph.outputs[i];
    if (random.contains(name)) {
      if (verdict.kind != Verdict::kPass) continue;
      verdict.kind = Verdict::kInconclusive;
      verdict.message =
          StrCat("output '", name, "' depends on the random draws of ", random.at(name));
      verdict.openness = Verdict::kRandom;
      continue;
    }
    OutputComparison comparison = CompareOutput(expected.at(i), evidence.actual[i], thresholds);
    for (Accuracy& figures : comparison.figures) {
      figures.value = name;
      figures.op = OperatorGiving(name, graph);
      verdict.accuracy.push_back(std::move(figures));
    }
    if (comparison.original_has_nan) {
      verdict.kind = Verdict::kInconclusive;
      verdict.message =
          StrCat("output '", name, "': the original has NaN, which nothing resembles");
      verdict.openness = Verdict::kNotOpen;
    }
    if (comparison.fault.empty()) continue;
    if (wrong_outputs.empty()) first_fault = StrCat("output '", name, "': ", comparison.fault);
    wrong_outputs.push_back(name);
  }
  if (wrong_outputs.empty()) return verdict;

  Verdict failure{.message = first_fault, .accuracy = std::move(verdict.accuracy)};
  if (wrong_outputs.size() > 1)
    failure.message += "\nand " + Counted(std::ssize(wrong_outputs) - 1, "more output");
  AddParting(evidence, original, thresholds, wrong_outputs, host, failure);
  return failure;
}

ComponentInfo SimilarInfo() {
  return {
      .name = "similar",
      .summary =
          "Holds a model that is meant to differ, such as a quantised one, near its original",
      .options = {
          {"original", "its file or case folder; by default, the case's own model"},
          {"cosine", "the least cosine of an output; default 0.99"},
          {"snr", "the least signal-to-noise ratio of an output, in decibels; default 17"},
          {"top_k", "how many of each row's largest elements to compare; default 5, 0 for none"},
          {"agreement", "the least share of those, or of integers, that agree; default 0.8"}}};
}

}  // namespace assay
