#include "assay/workflows/triage/same_bug_checker.h"

#include <algorithm>
#include <functional>
#include <mutex>
#include <utility>

#include "assay/base/str_cat.h"
#include "assay/base/text.h"
#include "assay/ir/edges.h"
#include "assay/onnx/schema.h"
#include "assay/onnx/shared_weights.h"
#include "assay/workflows/triage/blame.h"
#include "assay/workflows/triage/needs.h"
#include "assay/workflows/triage/output_form.h"
#include "assay/workflows/triage/reduce.h"

namespace assay {
namespace {

constexpr char kWrongValues[] = "fail wrong values";

class SameBugChecker : private BugChecker {
 public:
  explicit SameBugChecker(TriageState& state)
      : state_(state),
        triage_(state.triage),
        threads_(state.request.threads),
        symptom_(SymptomOf(state.subject)),
        latest_(triage_.reduced),
        lowest_(triage_.fails_at[0]) {}

  void Reduce() {
    const JobOptions validation{
        .runs_backend = false, .validates = true, .timeout = state_.full_timeout};
    validates_ = !state_.Try(state_.original, lowest_, validation).case_at_fault;

    Graph graph = state_.original->model.graph();
    // Each candidate then reaches a worker as little more than its graph.
    ShareConstants(graph);
    // A backend cannot tell a fed input from a stored one, so the sets need not stay together.
    const ValueSets inputs = InputSetsOf(*state_.original);
    Reducer cutter(CandidateOf(graph, inputs), *this, threads_);
    cutter.DropDataSets();
    bool has_values = FindValues(cutter.best(), *this);
    if (!has_values) {
      evaluates_on_backend_ = true;
      has_values = FindValues(cutter.best(), *this);
    }
    if (!has_values)
      triage_.notes.emplace_back("Nothing could compute its inner values, which a cut needs.");
    const Candidate whole = cutter.best();
    const std::optional<size_t> named = NodeGiving(graph, triage_.failure.wrong_value);
    if (!named || !cutter.CutAt(*named)) cutter.Cut();
    Adopt();

    Reducer reducer(FirstOfSeveralBugs(cutter.best()), *this, threads_);
    cutting_ = false;
    unedited_ = latest_.data;
    if (const std::vector<Node>& kept = reducer.best().graph.nodes;
        !kept.empty() && (has_values || graph.nodes.size() == 1)) {
      const size_t last =
          std::ranges::find(graph.nodes, kept.back().outputs, &Node::outputs) - graph.nodes.begin();
      // A checker that judged several nodes as one names their end, which may be too late.
      triage_.first_wrong_node =
          state_.DescribePlace(graph.nodes[std::min(last, named.value_or(last))]);
      state_.Publish();
    }
    triage_.rest = FailingRest(whole, reducer.best());
    if (triage_.rest) {
      const std::string_view cause = CauseOf(triage_.rest->result);
      triage_.notes.push_back(
          StrCat("The rest of the original graph fails too, perhaps from the same bug. "
                 "`assay run --triage` reduces that as well: ",
                 OneLine(cause.substr(0, cause.find('\n')))));
    }
    // What the oracle lacked may be gone now.
    if (std::exchange(evaluates_on_backend_, false))
      evaluates_on_backend_ = !FindValues(reducer.best(), *this);
    reducer.Rewire();
    // Each trial of a hang takes seconds.
    if (triage_.failure.status != Status::kTimeout) {
      TryIdentities(reducer);
      if (state_.request.blames) BlameReducedCase();
      triage_.earlier_wrong_shape = EarlierWrongShape(reducer.best());
      if (triage_.earlier_wrong_shape) return;
      triage_.needs = FindNeeds(reducer.best(), triage_.failure.status != Status::kFail, *this,
                                std::bind_front(&SameBugChecker::ProbeCase, this));
      triage_.wrong_form = FindWrongForm(state_);
    }
    if (WantsMore()) reducer.Simplify();
  }

 private:
  // An Identity may have a bug of its own, so it must give the very same wrong outputs.
  void TryIdentities(Reducer& reducer) {
    const bool is_wrong = triage_.failure.status == Status::kFail;
    keeps_outputs_ = is_wrong;
    const bool replaced = reducer.ReplaceIdleNodes();
    if (is_wrong) reducer.ReplaceWholeGraph();
    keeps_outputs_ = false;
    if (!replaced) return;
    reducer.Cut();
    reducer.Rewire();
  }

  // The oracle and ONNX's checker together know all the rules only of ONNX's own operators. Neither
  // holds a subgraph to the shapes that it declares, or to a branch that is not taken.
  Leeway LeewayOf(const Node& node) const override {
    // That a backend runs a graph does not show that the graph is valid.
    if (evaluates_on_backend_) return Leeway::kNothing;
    const bool is_plain = node.domain.empty() && SinceVersion(node) && SubgraphsOf(node).empty();
    return is_plain ? Leeway::kAnything : Leeway::kFloatValues;
  }

  std::optional<ValueSets> Evaluate(const Graph& graph, const ValueSets& inputs) override {
    return state_.EvaluateAsGiven(graph, inputs, evaluates_on_backend_);
  }

  DetailedResult Try(const Graph& graph, const ValueSets& inputs) const {
    return state_.Try(state_.CaseOf(graph, inputs), state_.mode.level,
                      {.returns = JobOptions::kDataOfFailures, .validates = validates_});
  }

  Accept Check(const Graph& graph, const ValueSets& inputs) override {
    const DetailedResult trial = Try(graph, inputs);
    // Wrong values may have begun further up as a wrong shape. A wrong layer is worded
    // differently once a cut has made it an output.
    const bool upstream = cutting_ && trial.result.status == Status::kFail &&
                          (symptom_ == kWrongValues || !latest_.result.wrong_value.empty());
    if (!upstream && SymptomOf(trial) != symptom_) return nullptr;
    if (keeps_outputs_ && trial.outputs != latest_.outputs) return nullptr;
    if (!probing_ && !HasTheSameCause(trial.data)) return nullptr;
    if (!cutting_ && !SuitsAnotherRuntime(trial.data)) return nullptr;
    return [this, trial, nodes = graph.nodes.size()] {
      latest_ = trial;
      if (probing_) return;
      symptom_ = SymptomOf(trial);
      if (nodes <= triage_.reduced.data->model.graph().nodes.size()) Adopt();
    };
  }

  // A change of type or operator can turn a wrong value into a wrong shape, and the bug is the
  // same. But a tool may give any output of the new kind a wrong form.
  Probe ProbeCase(const Graph& graph, const ValueSets& inputs) const {
    const DetailedResult trial = Try(graph, inputs);
    const Status status = trial.result.status;
    if (state_.IsCure(status)) return Probe::kCured;
    if (status != triage_.failure.status) return Probe::kShowsNothing;
    const bool is_same = status == Status::kFail
                             ? WrongFormOf(trial).text.empty() || !WrongFormOf(latest_).text.empty()
                             : SymptomOf(trial) == symptom_;
    return is_same ? Probe::kFails : Probe::kShowsNothing;
  }

  // No pass cures an original that also has a bug outside the passes.
  void BlameReducedCase() {
    if (!triage_.reduced_blame.empty() || !triage_.rest) return;
    const auto is_fixed = [&](const PassSet& without) {
      return state_.IsFixedWithout(latest_.data, without);
    };
    const std::vector<PassSet> fixes =
        FindFixingPasses(state_.session.Passes(state_.mode), false, is_fixed, threads_);
    if (fixes.empty()) return;
    triage_.reduced_blame = fixes[0];
    triage_.notes.push_back(
        StrCat("The case has several bugs. The reduced case shows one that is in ",
               StrJoin(fixes[0], " and "), "."));
    lowest_ = state_.mode.level;
  }

  // ONNX's checker and the oracle accept much that no runtime does, such as an LSTM without its
  // size. So where ONNX Runtime gets the case right before the first edit, it must after each.
  bool SuitsAnotherRuntime(const CasePtr& data) {
    const std::lock_guard lock(witness_mutex_);
    if (!has_witness_) has_witness_ = state_.PassesOnOnnxRuntime(unedited_);
    return !*has_witness_ || state_.PassesOnOnnxRuntime(data);
  }

  // Two bugs can share a symptom. They seldom share their levels and their passes too.
  bool HasTheSameCause(const CasePtr& data) const {
    if (lowest_ != state_.mode.level && !state_.Fails(data, lowest_)) return false;
    const PassSet& blame = triage_.reduced_blame;
    if (blame.empty()) return true;
    if (!state_.IsFixedWithout(data, blame)) return false;
    for (size_t i = 0; blame.size() > 1 && i < blame.size(); ++i) {
      PassSet others = blame;
      others.erase(others.begin() + static_cast<ptrdiff_t>(i));
      if (!state_.Fails(data, state_.mode.level, others)) return false;
    }
    return true;
  }

  void Adopt() {
    triage_.reduced = latest_;
    symptom_ = SymptomOf(latest_);
    state_.Publish();
  }

  // Returns `whole` without the nodes of `part`, if that fails.
  std::optional<DetailedResult> FailingRest(const Candidate& whole, const Candidate& part) const {
    IndexList others;
    for (size_t i = 0; i < whole.graph.nodes.size(); ++i) {
      if (std::ranges::count(part.graph.nodes, whole.graph.nodes[i].outputs, &Node::outputs) == 0)
        others.push_back(i);
    }
    const std::optional<Candidate> rest = Excerpt(whole, others, false);
    if (!rest) return std::nullopt;
    const DetailedResult trial = Try(rest->graph, rest->inputs());
    const Status status = trial.result.status;
    return FailsTheRun(status) || status == triage_.failure.status ? std::optional(trial)
                                                                   : std::nullopt;
  }

  // The last node alone must be unable to run on the values that the backend has computed.
  std::optional<DetailedResult> EarlierWrongShape(const Candidate& reduced) const {
    const size_t nodes = reduced.graph.nodes.size();
    if (!state_.request.seeks_earlier_wrong_shape || triage_.failure.status == Status::kFail ||
        nodes < 2)
      return std::nullopt;
    const std::optional<Candidate> start = Excerpt(reduced, Indices(nodes - 1), false);
    std::optional<Candidate> end = Excerpt(reduced, {nodes - 1}, false);
    if (!start || !end) return std::nullopt;
    const DetailedResult trial = Try(start->graph, start->inputs());
    if (!HasWrongShape(trial)) return std::nullopt;
    for (size_t i = 0; i < start->graph.outputs.size(); ++i) {
      const std::string& name = start->graph.outputs[i];
      const Value& actual = trial.outputs[0][i];
      if (actual.is_tensor() && std::ranges::count(Leaves(*end), name) > 0)
        ChangeLeaf(*end, name, [&](const Tensor&) { return actual.tensor(); });
    }
    for (const std::string& name : end->graph.nodes[0].outputs) {
      if (end->graph.types.contains(name)) end->graph.types[name].shape.reset();
    }
    const Status after =
        state_.Try(state_.CaseOf(end->graph, end->inputs()), state_.mode.level, {.judges = false})
            .result.status;
    return after == triage_.failure.status || after == Status::kSkipped ? std::optional(trial)
                                                                        : std::nullopt;
  }

  // Several passes are blamed if each can do the same harm, or if there are several bugs. Only then
  // does the case fall into parts that fail by themselves, and the first of those is taken.
  Candidate FirstOfSeveralBugs(const Candidate& candidate) {
    PassSet& blame = triage_.reduced_blame;
    if (blame.size() < 2) return candidate;
    Reducer first(candidate, *this, threads_);
    probing_ = true;
    first.Cut();
    probing_ = false;
    if (!FailingRest(candidate, first.best())) return candidate;
    const auto is_fixed = [&](const PassSet& without) {
      return state_.IsFixedWithout(latest_.data, without);
    };
    const std::vector<PassSet> fixes = FindFixingPasses(blame, true, is_fixed, threads_);
    blame = fixes.empty() ? PassSet() : fixes[0];
    triage_.notes.push_back(
        StrCat("The blame covers several bugs. The reduced case shows the first",
               fixes.empty() ? "" : ", which is in ", StrJoin(blame, " and "), "."));
    lowest_ = state_.mode.level;
    Adopt();
    return first.best();
  }

  bool WantsMore() const {
    return !state_.request.wants_more || state_.request.wants_more(triage_);
  }

  TriageState& state_;
  Triage& triage_;
  const int threads_;
  std::string symptom_;
  // This is the last candidate that was accepted, which need not be the smallest.
  DetailedResult latest_;
  // A candidate must fail at this level too.
  int lowest_;
  // While it is true, any cause will do, and no candidate is a result.
  bool probing_ = false;
  bool cutting_ = true;
  bool keeps_outputs_ = false;
  // If the original is valid ONNX, each candidate must be.
  bool validates_ = false;
  // The backend's lowest level gives the inner values if the oracle cannot.
  bool evaluates_on_backend_ = false;
  // This is the case once nodes have been cut, and before anything else has changed.
  CasePtr unedited_;
  std::mutex witness_mutex_;
  std::optional<bool> has_witness_;
};

}  // namespace

void ReduceFailure(TriageState& state) { SameBugChecker(state).Reduce(); }

}  // namespace assay
