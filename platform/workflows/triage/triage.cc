#include "assay/workflows/triage/triage.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include "assay/base/minimize.h"
#include "assay/base/process/interrupt.h"
#include "assay/base/str_cat.h"
#include "assay/base/text.h"
#include "assay/results/cause/error_text.h"
#include "assay/workflows/triage/blame.h"
#include "assay/workflows/triage/candidate.h"
#include "assay/workflows/triage/large_model.h"
#include "assay/workflows/triage/needs.h"
#include "assay/workflows/triage/same_bug_checker.h"

namespace assay {
namespace {

// Blame that rests on chance would be worse than none. The second try is on the process of the
// first, so it finds out a failure that only a new process has.
bool Repeats(TriageState& state) {
  Triage& triage = state.triage;
  for (int tries = 0; tries < 2 && triage.failure.status != Status::kTimeout; ++tries) {
    const DetailedResult trial =
        state.Try(state.original, state.mode.level, {.timeout = state.full_timeout});
    if (SymptomOf(trial) != SymptomOf(state.subject)) {
      triage.repeats = false;
      triage.notes.push_back(StrCat("It does not fail in the same way twice: another try was '",
                                    trial.result.status, "'. So nothing is blamed or reduced."));
      return false;
    }
  }
  return true;
}

// Trials have a short timeout, which a slow compiler may exceed without hanging. If the reduced
// case ends after all, later trials get more time because of it.
bool EndsIfGivenTime(TriageState& state) {
  const Triage& triage = state.triage;
  const double budget = state.request.budget_seconds;
  const double timeout = budget > 0 ? std::min(state.full_timeout, budget / 3) : state.full_timeout;
  const double before = state.TrialTimeout();
  if (triage.failure.status != Status::kTimeout || timeout <= before) return false;
  const Result result =
      state.Try(triage.reduced.data, triage.fails_at[0], {.timeout = timeout}).result;
  return result.status != Status::kTimeout && state.TrialTimeout() > before;
}

void FindLevels(TriageState& state) {
  Triage& triage = state.triage;
  const std::vector<int>& levels = state.request.levels;
  std::mutex mutex;
  ParallelFor(levels.size(), state.request.threads, [&](size_t i) {
    if (levels[i] == state.mode.level || !state.Fails(state.original, levels[i])) return;
    const std::lock_guard lock(mutex);
    triage.fails_at.insert(std::ranges::upper_bound(triage.fails_at, levels[i]), levels[i]);
  });
}

// Only the oracle can judge a graph that has changed.
bool FailsWithoutStoredOutputs(TriageState& state) {
  Triage& triage = state.triage;
  Case bare = *state.original;
  bool stored_any = false;
  for (DataSet& set : bare.data_sets) stored_any |= std::exchange(set.outputs, {}).has_value();
  if (!stored_any || triage.failure.status != Status::kFail) return true;
  const Result result = state
                            .Try(std::make_shared<const Case>(std::move(bare)), state.mode.level,
                                 {.timeout = state.full_timeout})
                            .result;
  if (result.status == Status::kFail) return true;
  triage.oracle_accepts = result.status == Status::kPass;
  if (triage.oracle_accepts) {
    triage.blame_known = true;
    triage.first_wrong_node.clear();
  }
  triage.notes.push_back(
      triage.oracle_accepts
          ? "No bug was found: the oracle agrees with the backend, so look at the stored outputs. "
            "If a C++ test saved the case, they are its original graph's, so suspect its own pass."
          : "It is not reduced, since only its stored outputs can judge it: " +
                OneLine(result.message));
  return false;
}

void BlamePasses(TriageState& state) {
  Triage& triage = state.triage;
  const std::vector<std::string> passes = state.session.Passes(state.mode);
  const bool lowest_passes =
      !state.request.levels.empty() && triage.fails_at[0] != state.request.levels[0];
  std::vector<std::vector<std::string>> fixes = FindFixingPasses(
      passes, lowest_passes,
      [&](const std::vector<std::string>& without) {
        return state.IsFixedWithout(state.original, without);
      },
      state.request.threads);
  if (!fixes.empty()) {
    triage.blame = triage.reduced_blame = fixes[0];
    triage.other_fixes.assign(fixes.begin() + 1, fixes.end());
    // A right pass can also lead to a graph that the backend gets wrong.
    const auto is_of_run = [](const std::string& pass) {
      return pass.starts_with(kHostPassPrefix);
    };
    triage.is_bug_of_pass =
        std::ranges::any_of(triage.blame, is_of_run) && !state.PassesOnReference(state.original);
  } else if (lowest_passes) {
    triage.notes.push_back(
        StrCat("It fails only from level ", triage.fails_at[0], ", but ",
               passes.empty() ? "the backend lists no passes that can be skipped."
                              : "skipping the passes that the backend lists does not cure it."));
  }
  triage.blame_known = true;
  state.Publish();
}

}  // namespace

bool RoundingExplains(const DetailedResult& failure, Session& session) {
  const TriageRequest request{.failure = failure};
  return TriageState(request, session).RoundingExplainsFailure();
}

Triage RunTriage(const TriageRequest& request, Session& session) {
  TriageState state(request, session);
  try {
    // This comes before the first result, which would otherwise be a copy of the whole model.
    NarrowLargeModel(state);
    state.Publish();
    for (bool searches = !request.blames || Repeats(state); searches;
         searches = EndsIfGivenTime(state)) {
      state.ForgetFindings();
      if (request.blames) FindLevels(state);
      const bool oracle_fails_it = FailsWithoutStoredOutputs(state);
      if (state.triage.oracle_accepts) break;
      if (request.blames) BlamePasses(state);
      if (oracle_fails_it) ReduceFailure(state);
    }
    state.triage.finished = true;
  } catch (const Session::Cancelled&) {
    state.triage.notes.emplace_back(
        InterruptSignal() != 0 ? "It was interrupted, so this is the best result so far."
                               : "The time budget ran out, so this is the best result so far.");
    if (state.triage.failure.status == Status::kTimeout) {
      state.triage.notes.push_back(StrCat("A trial counted as a hang after ", state.TrialTimeout(),
                                          " s, so it may only be slow."));
    }
  }
  return state.Finish();
}

std::string ToolOf(const Mode& mode) {
  std::string tool = NameOfTool(BackendOf(mode));
  for (const auto& [axis, value] : mode.axes) {
    const std::string own = value.substr(value.rfind('/') + 1);
    if (axis.starts_with(kOptionAxis) && own != tool)
      tool += StrCat(":", axis.substr(kOptionAxis.size()), "=", own);
  }
  return tool;
}

Cause CauseOfTriage(const Triage& triage) {
  Cause cause{ToolOf(triage.failure.cell.mode), triage.failure.status, triage.reduced_blame};
  const Graph& graph = triage.reduced.data->model.graph();
  if (cause.status != Status::kFail && cause.status != Status::kTimeout)
    cause.error = GeneralErrorText(triage.reduced.result, graph);
  cause.needs = triage.needs.value_or(OperatorsOf(graph));
  if (!triage.repeats) {
    // No trial can show what it needs, but it must not stand for every other such failure.
    if (const std::optional<size_t> node = NodeGiving(graph, triage.failure.wrong_value))
      cause.needs = OperatorsOf({.nodes = {graph.nodes[*node]}});
    cause.error = OneLine(cause.error + " (it does not repeat)");
  }
  // The last steps of reducing may have done without a node or an option that seemed needed before.
  const auto nodes = FeaturesOfNodes(graph, InputSetsOf(*triage.reduced.data).at(0));
  const auto is_gone = [&](const NodePattern::Term& term) {
    return !NodePattern{{{term.at(0)}}}.Matches(nodes);
  };
  if (!std::ranges::all_of(cause.needs.terms, is_gone)) std::erase_if(cause.needs.terms, is_gone);
  for (NodePattern::Term& term : cause.needs.terms) {
    if (is_gone(term)) continue;
    std::erase_if(term, [&, op = term[0]](const std::string& word) {
      return IsGeometryWord(word) && !NodePattern{{{op, word}}}.Matches(nodes);
    });
  }
  if (!triage.wrong_form.empty()) {
    cause.error = triage.wrong_form;
    cause.needs = {};
  }
  // The backend only shows the bug of one of the run's passes.
  if (triage.is_bug_of_pass && cause.passes.size() == 1 &&
      cause.passes[0].starts_with(kHostPassPrefix))
    cause.tool = std::exchange(cause.passes, {})[0].substr(kHostPassPrefix.size());
  return cause;
}

}  // namespace assay
