#include "assay/checker/part_judge.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "assay/backends/reference/interpreter.h"
#include "assay/backends/reference/rounded_run.h"
#include "assay/base/error.h"
#include "assay/checker/compare.h"
#include "assay/checker/figures.h"
#include "assay/checker/saturation.h"
#include "assay/checker/spread.h"
#include "assay/checker/within_bounds.h"
#include "assay/ir/edges.h"
#include "assay/ir/float_format.h"
#include "assay/operator/record.h"

namespace assay {
namespace {

constexpr int kMostNodesOfSmallGraph = 32;
// Through more nodes that compute, derived bounds say nothing.
constexpr int kMostNodesToDerive = 48;
constexpr double kNearPlaces = 4;
constexpr double kNarrowPlaces = 32;

void AddFigures(const Graph& graph, size_t output, const Value& exact, const Value& actual,
                ValueJudgement& judgement) {
  Accuracy& accuracy = judgement.accuracy;
  const double bound = accuracy.bound;
  accuracy = MeasureAccuracy(exact, actual);
  accuracy.value = graph.outputs[output];
  accuracy.bound = bound;
  const DType dtype = TypeOf(exact).dtype;
  const double place = reference::IsComputingType(dtype) ? Epsilon(dtype) : 0;
  judgement.is_near = accuracy.worst_error <= kNearPlaces * place && bound <= kNarrowPlaces * place;
}

std::optional<reference::DerivedBounds> TryToDerive(const Part& part,
                                                    const reference::InexactInputs& inexact,
                                                    const std::vector<Value>& actual,
                                                    const std::string& arithmetic, Host& host) {
  const auto computes = [](const Node& node) {
    return operators::RecordOf(node).bound != operators::Moves;
  };
  if (std::ranges::count_if(part.graph.nodes, computes) > kMostNodesToDerive) return std::nullopt;
  return reference::DeriveBounds(part.graph, part.inputs, inexact, actual,
                                 ParseArithmetic(arithmetic), host);
}

PartJudgement JudgeByBounds(const Part& part, const reference::DerivedBounds& bounds,
                            std::vector<Value> actual, const std::string& arithmetic) {
  const bool saturates = ParseArithmetic(arithmetic).saturates;
  PartJudgement judgement{.is_derived = true};
  for (size_t i = 0; i < actual.size(); ++i) {
    if (saturates) actual[i] = Unsaturated(bounds.outputs[i].exact, actual[i]);
    ValueJudgement& own =
        judgement.outputs.emplace_back(HoldToBounds(bounds.outputs[i], actual[i]));
    AddFigures(part.graph, i, part.exact ? (*part.exact)[i] : bounds.outputs[i].exact, actual[i],
               own);
  }
  return judgement;
}

// Returns the values that hold indices of ranked elements.
std::set<std::string> IndexValues(const Graph& graph) {
  std::set<std::string> indices;
  for (const Node& node : graph.nodes) {
    const operators::SuitableInputs& role = operators::RecordOf(node).inputs;
    if (role.tests == operators::Tests::kLargestIndex ||
        role.tests == operators::Tests::kSmallestIndex ||
        (role.keeps >= operators::Keeps::kSomeElements && node.has_input(0) &&
         indices.contains(node.inputs[0])))
      indices.insert(node.outputs.begin(), node.outputs.end());
    if (node.op == "TopK" && node.has_output(1)) indices.insert(node.outputs[1]);
  }
  return indices;
}

// Time itself would make verdicts differ by machine, so this goes by size.
int PatienceFor(const Part& part) {
  constexpr int64_t kManyElements = 1 << 20;
  int64_t elements = 0;
  for (const auto& [name, constant] : part.graph.constants) elements += constant.size();
  for (const Value& input : part.inputs) elements += input.is_tensor() ? input.tensor().size() : 0;
  return elements > kManyElements && part.graph.nodes.size() > 1 ? 12 : 48;
}

PartJudgement Sample(const Part& part, std::vector<Value> actual, const std::string& arithmetic,
                     bool by_norms, int patience, Host& host) {
  std::optional<reference::Interpreter> interpreter;
  if (!part.exact || !part.run_rounded) interpreter.emplace(part.graph, host);
  const std::vector<Value> exact =
      part.exact ? *part.exact : interpreter.value().RunSliced(part.inputs, host, {}, nullptr);
  const std::set<std::string> indices = IndexValues(part.graph);
  const Arithmetic parsed = ParseArithmetic(arithmetic);
  std::vector<Spread> spreads;
  for (size_t i = 0; i < actual.size(); ++i) {
    if (parsed.saturates) actual[i] = Unsaturated(exact[i], actual[i]);
    const bool is_index = indices.contains(part.graph.outputs[i]);
    spreads.emplace_back(exact[i], actual[i],
                         by_norms   ? Spread::kNorms
                         : is_index ? Spread::kEachIndex
                                    : Spread::kEachElement);
  }
  Widen(spreads, patience, [&](int sample) -> std::vector<Value> {
    if (part.run_rounded) return part.run_rounded(sample, arithmetic);
    try {
      return reference::RunRounded(interpreter.value(), part.inputs, sample, parsed, part.inexact,
                                   host);
    } catch (const Error& error) {
      // Rounding can move an index out of range, say.
      if (error.kind() != ErrorKind::kInvalidInput) throw;
      return {};
    }
  });
  PartJudgement judgement;
  for (size_t i = 0; i < actual.size(); ++i) {
    ValueJudgement& own = judgement.outputs.emplace_back(
        ValueJudgement{.fault = spreads[i].Fault(), .accuracy = {.bound = spreads[i].Bound()}});
    if (!own.fault) own.doubt = spreads[i].Doubt();
    AddFigures(part.graph, i, exact[i], actual[i], own);
  }
  return judgement;
}

PartJudgement Judge(const Part& part, const std::vector<Value>& actual,
                    const std::string& arithmetic, int patience, Host& host) {
  const auto bounds = TryToDerive(part, part.inexact, actual, arithmetic, host);
  if (!bounds) return Sample(part, actual, arithmetic, IsLarge(part.graph), patience, host);
  PartJudgement derived = JudgeByBounds(part, *bounds, actual, arithmetic);
  if (derived.HasFault()) return derived;
  if (derived.HasDoubt() && !part.inexact.empty()) {
    // Digits that the inputs may hide need no thought if the backend has not used any.
    if (const auto narrower = TryToDerive(part, {}, actual, arithmetic, host)) {
      if (PartJudgement other = JudgeByBounds(part, *narrower, actual, arithmetic); other.Passes())
        return other;
    }
  }
  if (bounds->are_tight || (derived.IsNear() && !derived.HasDoubt())) return derived;
  PartJudgement sampled = Sample(part, actual, arithmetic, /*by_norms=*/true, patience, host);
  for (size_t i = 0; i < actual.size(); ++i) {
    double& bound = sampled.outputs[i].accuracy.bound;
    bound = std::min(bound, derived.outputs[i].accuracy.bound);
    // The derived bounds know that several orders are right, where samples leave all of them open.
    if (!derived.outputs[i].doubt) sampled.outputs[i].doubt.reset();
  }
  return sampled;
}

}  // namespace

bool PartJudgement::HasFault() const {
  return std::ranges::any_of(outputs, [](const auto& output) { return output.fault.has_value(); });
}

bool PartJudgement::HasDoubt() const {
  return std::ranges::any_of(outputs, [](const auto& output) { return output.doubt.has_value(); });
}

bool PartJudgement::IsNear() const {
  return std::ranges::all_of(outputs, &ValueJudgement::is_near);
}

bool IsLarge(const Graph& graph) {
  int count = 0;
  ForEachNode(graph, [&](const Node& node) { count += node.op == "Constant" ? 0 : 1; });
  return count > kMostNodesOfSmallGraph;
}

PartJudgement JudgePart(const Part& part, const std::vector<Value>& actual,
                        const std::string& arithmetic, Host& host) {
  return Judge(part, actual, arithmetic, PatienceFor(part), host);
}

PartJudgement JudgeBySamples(const Part& part, const std::vector<Value>& actual,
                             const std::string& arithmetic, Host& host) {
  return Sample(part, actual, arithmetic, IsLarge(part.graph), PatienceFor(part), host);
}

std::string AdviceOnArithmetic(const Part& part, const std::vector<Value>& actual,
                               const PartJudgement& failed, const std::string& arithmetic,
                               Host& host) {
  // A loose arithmetic makes some bounds so wide that they would hold any error.
  constexpr double kLargestErrorOfRounding = 0.1;
  constexpr int kPatience = 4;
  const auto is_gross = [](const ValueJudgement& output) {
    return output.accuracy.worst_error > kLargestErrorOfRounding;
  };
  if (std::ranges::any_of(failed.outputs, is_gross)) return "";
  // Those that promise most come first.
  for (const char* word :
       {"subnormals=flushed", "float64=float32", "products=tf32", "float32=float16",
        "products=bfloat16", "sums=float16", "float32=bfloat16"}) {
    if (Judge(part, actual, StrCat(arithmetic, " ", word), kPatience, host).Passes())
      return StrCat(
          "\nthe arithmetic '", word,
          "' would explain this; if the backend means to use it, add --checkers=values:arithmetic=",
          word);
  }
  return "";
}

}  // namespace assay
