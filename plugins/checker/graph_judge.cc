#include "assay/checker/graph_judge.h"

#include <algorithm>
#include <map>

#include "assay/base/str_cat.h"
#include "assay/base/text.h"
#include "assay/checker/compare.h"
#include "assay/checker/figures.h"
#include "assay/checker/layer_check.h"
#include "assay/ir/edges.h"
#include "assay/operator/record.h"

namespace assay {
namespace {

Verdict VerdictOnOutputs(const Part& whole, const std::vector<Value>& actual,
                         const PartJudgement& judgement, const std::string& arithmetic,
                         const std::string& source, Host& host) {
  Verdict verdict{Verdict::kPass};
  std::vector<std::string> faults;
  for (const ValueJudgement& output : judgement.outputs) {
    const std::string label = StrCat("output '", output.accuracy.value, "': ");
    if (output.fault) faults.push_back(label + *output.fault);
    if (output.doubt)
      AddDoubt({Verdict::kInconclusive, label + output.doubt->message, output.doubt->openness},
               verdict);
  }
  if (!faults.empty()) {
    verdict = {Verdict::kFail, ListFaults(std::move(faults), source) +
                                   AdviceOnArithmetic(whole, actual, judgement, arithmetic, host)};
  }
  for (const ValueJudgement& output : judgement.outputs)
    verdict.accuracy.push_back(output.accuracy);
  return verdict;
}

// An error that no layer's bound would notice can be as large as the widest of them.
std::vector<Accuracy> FiguresOfOutputs(const Part& whole, const std::vector<Value>& actual,
                                       const LayerVerdict& layers) {
  double widest = layers.bound_of_outputs.value_or(0);
  for (const Accuracy& layer : layers.accuracy) widest = std::max(widest, layer.bound);
  std::vector<Accuracy> figures;
  for (size_t i = 0; i < actual.size(); ++i) {
    Accuracy& own = figures.emplace_back(MeasureAccuracy(whole.exact.value()[i], actual[i]));
    own.value = whole.graph.outputs[i];
    own.bound = widest;
  }
  return figures;
}

bool HasSeveralNodes(const Graph& graph) {
  int count = 0;
  ForEachNode(graph, [&](const Node& node) { count += node.op == "Constant" ? 0 : 1; });
  return count > 1;
}

// Each later product spreads the error of one channel thinly over all the others.
bool HasSeveralProducts(const Graph& graph) {
  constexpr int kFewest = 3;
  int count = 0;
  ForEachNode(graph, [&](const Node& node) {
    count += node.op.find("MatMul") != std::string::npos || operators::RecordOf(node).weights.fan_in
                 ? 1
                 : 0;
  });
  return count >= kFewest;
}

// Deriving bounds through several nodes would then take many times the memory of the tensors.
bool HasHugeTensors(const Part& whole) {
  constexpr int64_t kManyElements = 1 << 22;
  return HasSeveralNodes(whole.graph) && std::ranges::any_of(whole.inputs, [](const Value& input) {
           return input.is_tensor() && input.tensor().size() >= kManyElements;
         });
}

PartJudgement JudgeOutputs(const Part& whole, const std::vector<Value>& actual,
                           const std::string& arithmetic, Host& host) {
  return (HasHugeTensors(whole) ? JudgeBySamples : JudgePart)(whole, actual, arithmetic, host);
}

// Returns nothing for a bound that is narrow enough.
std::string NoteOnBound(double bound) {
  constexpr double kWidestWithoutNote = 0.02;
  if (bound <= kWidestWithoutNote) return "";
  return StrCat(
      "its layers pass, but exposing them changes its outputs, which could "
      "be held only to a bound of ",
      Fixed(100 * bound, 0), "%");
}

Verdict JudgeWithLayers(const Part& whole, const std::vector<Value>& actual,
                        const LayerVerdict& layers, std::optional<PartJudgement> outputs,
                        const std::string& arithmetic, const std::string& source, Host& host) {
  const auto by_outputs = [&] {
    if (!outputs) outputs = JudgeOutputs(whole, actual, arithmetic, host);
    return VerdictOnOutputs(whole, actual, *outputs, arithmetic, source, host);
  };
  const bool has_wrong_output = outputs && outputs->HasFault();
  if (layers.fault) {
    Verdict verdict{.kind = Verdict::kFail,
                    .message = StrCat(layers.fault->where, ": ", layers.fault->description),
                    .accuracy = FiguresOfOutputs(whole, actual, layers)};
    if (has_wrong_output) {
      verdict = by_outputs();
      verdict.message += "\nthe first wrong node is " + layers.fault->where;
    }
    verdict.wrong_value = layers.fault->value;
    return verdict;
  }
  if (!layers.covers_outputs) {
    Verdict verdict = by_outputs();
    if (verdict.kind == Verdict::kPass && !layers.accuracy.empty())
      verdict.message = NoteOnBound(std::ranges::max(verdict.accuracy, {}, &Accuracy::bound).bound);
    return verdict;
  }
  // A layer's inputs count as inexact, so only the whole graph can show that a cast did not round.
  if (has_wrong_output && outputs->is_derived &&
      JudgeBySamples(whole, actual, arithmetic, host).HasFault())
    return by_outputs();
  Verdict verdict{.kind = Verdict::kPass,
                  .message = NoteOnBound(layers.bound_of_outputs.value_or(0)),
                  .accuracy = FiguresOfOutputs(whole, actual, layers)};
  if (!layers.doubt) return verdict;
  // The elements in doubt may not reach an output.
  Verdict other = by_outputs();
  if (other.kind != Verdict::kFail) return other;
  AddDoubt(*layers.doubt, verdict);
  return verdict;
}

void NameOperators(const Graph& graph, std::vector<Accuracy>& outputs) {
  std::multimap<std::string_view, Accuracy*> rows;
  for (Accuracy& row : outputs) rows.emplace(row.value, &row);
  for (const Node& node : graph.nodes) {
    for (const std::string& name : node.outputs) {
      for (auto [row, end] = rows.equal_range(name); row != end; ++row)
        row->second->op = node.qualified_op();
    }
  }
}

}  // namespace

Verdict JudgeGraph(const Part& whole, const std::vector<Value>& actual,
                   const decltype(Evidence::run_graph)& run_graph, const std::string& arithmetic,
                   const std::string& source, Host& host) {
  std::optional<PartJudgement> outputs;
  if (!run_graph || !(IsLarge(whole.graph) || HasHugeTensors(whole)) ||
      !std::ranges::equal(whole.exact.value(), actual, SameForm))
    outputs = JudgeOutputs(whole, actual, arithmetic, host);
  // The bound on such outputs has neither hidden a fault nor invented one.
  const bool is_settled =
      outputs && outputs->Passes() && outputs->IsNear() && !HasSeveralProducts(whole.graph);
  LayerVerdict layers;
  if (run_graph && !is_settled && HasSeveralNodes(whole.graph))
    layers = CheckLayers(whole, actual, run_graph, arithmetic, host);
  Verdict verdict = JudgeWithLayers(whole, actual, layers, outputs, arithmetic, source, host);
  if (verdict.kind == Verdict::kPass && !layers.obstacle.empty() && IsLarge(whole.graph))
    verdict.message = "only its outputs were judged, and not its layers: " + layers.obstacle;
  NameOperators(whole.graph, verdict.accuracy);
  verdict.accuracy.insert(verdict.accuracy.end(), layers.accuracy.begin(), layers.accuracy.end());
  return verdict;
}

std::string ListFaults(std::vector<std::string> faults, const std::string& source) {
  constexpr size_t kFaultsShown = 3;
  if (const size_t count = faults.size(); count > kFaultsShown) {
    faults.resize(kFaultsShown);
    faults.push_back(
        StrCat("and ", Counted(static_cast<int64_t>(count - kFaultsShown), "more output")));
  }
  return StrJoin(faults, "\n") + (source.empty() ? "" : StrCat(" (judged by ", source, ")"));
}

void AddDoubt(const Verdict& doubt, Verdict& verdict) {
  const bool excuses_less = verdict.openness != Verdict::kNotOpen &&
                            doubt.openness != Verdict::kRandom &&
                            doubt.openness != verdict.openness;
  if (verdict.kind != Verdict::kPass && !(verdict.kind == Verdict::kInconclusive && excuses_less))
    return;
  verdict.kind = Verdict::kInconclusive;
  verdict.message = doubt.message;
  verdict.openness = doubt.openness;
}

}  // namespace assay
