#include "assay/workflows/triage/recognition.h"

#include <algorithm>

#include "assay/base/minimize.h"
#include "assay/base/str_cat.h"
#include "assay/results/cause/error_text.h"
#include "assay/workflows/triage/candidate.h"
#include "assay/workflows/triage/triage_state.h"

namespace assay {
namespace {

class ValueFinder : public BugChecker {
 public:
  explicit ValueFinder(TriageState& state) : state_(state) {}

  std::optional<ValueSets> Evaluate(const Graph& graph, const ValueSets& inputs) override {
    return state_.EvaluateAsGiven(graph, inputs, /*on_backend=*/false);
  }
  Accept Check(const Graph&, const ValueSets&) override { return nullptr; }

 private:
  TriageState& state_;
};

bool HasFurtherOption(const NodeFeatures& node, const NodePattern::Term& term) {
  const auto is_needed = [&](const std::string& word) {
    return std::ranges::count(term, word) > 0;
  };
  const bool needs_some = std::ranges::any_of(node.options, is_needed);
  return std::ranges::any_of(node.options, [&](const std::string& word) {
    return !is_needed(word) && !(needs_some && IsGeometryWord(word));
  });
}

// Returns the passes whose absence must cure the failure, or nothing if the cause is another
// tool's.
std::optional<std::vector<std::string>> PassesToSkip(const Cause& cause, const Mode& mode,
                                                     const CellSpec& spec) {
  if (cause.tool == ToolOf(mode)) return cause.passes;
  if (std::ranges::count(PassesOf(spec, mode), cause.tool, NameOfTool) == 0) return std::nullopt;
  return std::vector{StrCat(kHostPassPrefix, cause.tool)};
}

}  // namespace

std::optional<Recognition> Recognize(const Cause& cause, const std::vector<NodeFeatures>& features,
                                     const TriageRequest& request, Session& session) {
  const Result& failure = request.failure.result;
  const Graph& graph = request.failure.data->model.graph();
  const auto passes = PassesToSkip(cause, failure.cell.mode, session.settings().spec);
  const auto has_symptom = [&](const Result& result, const Graph& own) {
    return result.status == cause.status &&
           (cause.error.empty() || GeneralErrorText(result, own) == cause.error);
  };
  const std::span<const NodeFeatures> own_nodes(features.data(), graph.nodes.size());
  if (!passes || !cause.needs.Matches(own_nodes) || !has_symptom(failure, graph))
    return std::nullopt;
  IndexList suspects;
  IndexList others;
  for (size_t i = 0; i < own_nodes.size(); ++i) {
    const auto term = std::ranges::find_if(cause.needs.terms, [&](const NodePattern::Term& each) {
      return NodePattern::Fits(each, own_nodes[i]);
    });
    if (term != cause.needs.terms.end() && HasFurtherOption(own_nodes[i], *term))
      return std::nullopt;
    (term != cause.needs.terms.end() ? suspects : others).push_back(i);
  }
  // Further nodes of the same operators could form another pattern.
  if (cause.needs.terms.size() > 1 && suspects.size() > cause.needs.terms.size())
    return std::nullopt;

  TriageState state(request, session);
  ValueFinder finder(state);
  Candidate whole = CandidateOf(graph, InputSetsOf(*state.original));
  if (!FindValues(whole, finder)) return std::nullopt;
  const auto run = [&](const IndexList& nodes) -> std::optional<DetailedResult> {
    const std::optional<Candidate> part = Excerpt(whole, nodes, /*expose_shared=*/false);
    if (!part) return std::nullopt;
    return state.Try(state.CaseOf(part->graph, part->inputs()), state.mode.level,
                     {.returns = JobOptions::kDataOfFailures});
  };
  const std::optional<DetailedResult> alone = run(suspects);
  if (!alone || !has_symptom(alone->result, alone->data->model.graph()) ||
      (!passes->empty() && !state.IsFixedWithout(alone->data, *passes)))
    return std::nullopt;
  std::optional<DetailedResult> rest = others.empty() ? std::nullopt : run(others);
  if (rest && !FailsTheRun(rest->result.status)) rest.reset();
  return Recognition{std::move(rest)};
}

}  // namespace assay
