#include "assay/workflows/triage/large_model.h"

#include <utility>

#include "assay/onnx/shared_weights.h"
#include "assay/workflows/triage/reduce.h"

namespace assay {
namespace {

// Any failure of so few nodes counts, since the checker has found the last of them wrong.
class WrongNodeChecker : public BugChecker {
 public:
  explicit WrongNodeChecker(TriageState& state) : state_(state) {}

  // The oracle stands in for a backend that refuses to show inner values.
  std::optional<ValueSets> Evaluate(const Graph& graph, const ValueSets& inputs) override {
    std::optional<ValueSets> values = state_.Evaluate(graph, inputs, state_.mode.level, {});
    if (values) return values;
    return state_.Evaluate(graph, inputs, state_.mode.level, {.runs_backend = false});
  }

  Accept Check(const Graph& graph, const ValueSets& inputs) override {
    const DetailedResult trial = state_.Try(state_.CaseOf(graph, inputs), state_.mode.level,
                                            {.returns = JobOptions::kDataOfFailures});
    if (trial.result.status != Status::kFail) return nullptr;
    return [this, trial] { state_.NarrowTo(trial); };
  }

 private:
  TriageState& state_;
};

}  // namespace

bool HasLargeWeights(const Model& model) {
  constexpr size_t kLargeBytes = 32 << 20;
  size_t bytes = 0;
  for (const auto& [name, tensor] : model.graph().constants) bytes += tensor.byte_size();
  return bytes >= kLargeBytes;
}

void NarrowLargeModel(TriageState& state) {
  const Model& model = state.original->model;
  const std::optional<size_t> node = NodeGiving(model.graph(), state.triage.failure.wrong_value);
  if (!node || !HasLargeWeights(model)) return;
  Graph graph = model.graph();
  ShareConstants(graph);
  WrongNodeChecker checker(state);
  // The node alone mostly fails, so a second thread would only compete with it.
  Reducer(CandidateOf(std::move(graph), InputSetsOf(*state.original)), checker).CutNear(*node);
}

}  // namespace assay
