#include "assay/workflows/triage/steering.h"

#include <algorithm>
#include <utility>

#include "assay/base/str_cat.h"
#include "assay/base/text.h"
#include "assay/workflows/triage/blame.h"
#include "assay/workflows/triage/reduce.h"

namespace assay {
namespace {

constexpr char kWrongValues[] = "fail wrong values";

class Steering : private Referee {
 public:
  explicit Steering(Inquiry& inquiry)
      : inquiry_(inquiry),
        triage_(inquiry.triage),
        symptom_(SymptomOf(triage_.failure)),
        latest_(triage_.reduced),
        lowest_(triage_.fails_at[0]) {}

  void Reduce() {
    const bool settled = triage_.cure.size() == 1;
    if (settled && !WantsMore()) return;
    if (!FailsWithoutStoredOutputs()) return;
    const Specimen& original = *inquiry_.original;
    const Graph& graph = original.model.graph();
    validate_ = inquiry_.lab.IsValid(original);
    Draft draft = DraftOf(graph, original.inputs);
    bool has_values = FindValues(draft, *this);
    if (!has_values) {
      evaluator_ = inquiry_.mode.backend;
      has_values = FindValues(draft, *this);
    }
    if (!has_values)
      triage_.notes.emplace_back("Nothing could compute its inner values, which a cut needs.");

    Reducer cutter(draft, *this);
    cutter.Cut();
    Adopt();
    Reducer reducer(FirstOfSeveralBugs(cutter.best()), *this);
    cutting_ = false;
    if (const std::vector<Node>& kept = reducer.best().graph.nodes;
        !kept.empty() && (has_values || graph.nodes.size() == 1)) {
      const auto last = std::ranges::find(graph.nodes, kept.back().outputs, &Node::outputs);
      triage_.first_wrong_node = StrCat(Describe(*last), ", node ", last - graph.nodes.begin() + 1,
                                        " of ", graph.nodes.size());
      inquiry_.Publish();
    }
    triage_.rest = FailingRest(draft, reducer.best());
    if (triage_.rest) {
      const std::string_view cause = CauseOf(triage_.rest->trial.result);
      triage_.notes.push_back(
          StrCat("Without these nodes the original still fails, and `assay run --triage` follows "
                 "that too: ",
                 OneLine(cause.substr(0, cause.find('\n')))));
    }
    reducer.Rewire();
    if (settled || WantsMore()) reducer.Polish();
  }

 private:
  // Two bugs can share a symptom. They seldom share their levels and their passes too.
  bool HasTheSameCause(const SpecimenPtr& specimen) {
    if (lowest_ != inquiry_.mode.level && !inquiry_.Fails(specimen, lowest_)) return false;
    const std::vector<std::string>& blame = triage_.cure;
    if (blame.empty()) return true;
    if (!inquiry_.Cures(specimen, blame)) return false;
    for (size_t i = 0; blame.size() > 1 && i < blame.size(); ++i) {
      std::vector<std::string> others = blame;
      others.erase(others.begin() + static_cast<ptrdiff_t>(i));
      if (!inquiry_.Fails(specimen, inquiry_.mode.level, others)) return false;
    }
    return true;
  }

  std::optional<std::vector<Value>> Evaluate(const Graph& graph,
                                             const std::vector<Value>& inputs) override {
    return inquiry_.lab.Evaluate({graph, inputs}, evaluator_, inquiry_.request.timeout_seconds);
  }

  Exhibit Examine(const Graph& graph, const std::vector<Value>& inputs) {
    const auto specimen =
        std::make_shared<const Specimen>(Specimen{graph, inputs, {}, inquiry_.original->tolerance});
    return {specimen,
            inquiry_.Try(specimen, inquiry_.mode.level, {.validate = validate_, .observe = true})};
  }

  bool StillFails(const Graph& graph, const std::vector<Value>& inputs) override {
    Exhibit exhibit = Examine(graph, inputs);
    const Result& result = exhibit.trial.result;
    // Wrong values may have begun further up as a wrong shape.
    const bool upstream = cutting_ && symptom_ == kWrongValues && result.status == Status::kFail;
    if (!upstream && SymptomOf(result) != symptom_) return false;
    if (!probing_ && !HasTheSameCause(exhibit.specimen)) return false;
    if (!probing_) symptom_ = SymptomOf(result);
    latest_ = std::move(exhibit);
    if (!probing_ && graph.nodes.size() <= triage_.reduced.specimen->model.graph().nodes.size())
      Adopt();
    return true;
  }

  void Adopt() {
    triage_.reduced = latest_;
    symptom_ = SymptomOf(latest_.trial.result);
    inquiry_.Publish();
  }

  // `whole` without the nodes of `part`, if that fails.
  std::optional<Exhibit> FailingRest(const Draft& whole, const Draft& part) {
    std::vector<size_t> others;
    for (size_t i = 0; i < whole.graph.nodes.size(); ++i) {
      if (std::ranges::count(part.graph.nodes, whole.graph.nodes[i].outputs, &Node::outputs) == 0)
        others.push_back(i);
    }
    const std::optional<Draft> rest = Excerpt(whole, others, false);
    if (!rest) return std::nullopt;
    Exhibit exhibit = Examine(rest->graph, rest->inputs());
    return FailsTheRun(exhibit.trial.result.status) ? std::optional(exhibit) : std::nullopt;
  }

  // Several passes are blamed if each can do the same harm, or if there are several bugs. Only then
  // does the case fall into parts that fail by themselves, and the first of those is taken.
  Draft FirstOfSeveralBugs(Draft draft) {
    if (triage_.cure.size() < 2) return draft;
    Reducer first(draft, *this);
    probing_ = true;
    first.Cut();
    probing_ = false;
    if (!FailingRest(draft, first.best())) return draft;
    const std::vector<PassSet> cures = FindCures(triage_.cure, true, [&](const PassSet& without) {
      return inquiry_.Cures(latest_.specimen, without);
    });
    triage_.cure = cures.empty() ? PassSet() : cures[0];
    triage_.notes.push_back(
        StrCat("The blame covers several bugs. The reduced case shows the first",
               cures.empty() ? "" : ", which is in ", StrJoin(triage_.cure, " and "), "."));
    lowest_ = inquiry_.mode.level;
    Adopt();
    return first.best();
  }

  // Only the oracle can judge a graph that has changed.
  bool FailsWithoutStoredOutputs() {
    if (inquiry_.original->outputs.empty() || triage_.failure.status != Status::kFail) return true;
    Specimen bare = *inquiry_.original;
    bare.outputs.clear();
    const Result result = inquiry_
                              .Try(std::make_shared<const Specimen>(std::move(bare)),
                                   inquiry_.mode.level, {{}, inquiry_.request.timeout_seconds})
                              .result;
    if (result.status == Status::kFail) return true;
    triage_.notes.push_back(
        result.status == Status::kPass
            ? "It is not reduced: the oracle agrees with the backend, so look at the stored "
              "outputs."
            : "It is not reduced, since only its stored outputs can judge it: " +
                  OneLine(result.message));
    return false;
  }

  bool WantsMore() const {
    return !inquiry_.request.wants_more || inquiry_.request.wants_more(triage_);
  }

  Inquiry& inquiry_;
  Triage& triage_;
  std::string symptom_;
  // The last candidate that was accepted, which need not be the smallest.
  Exhibit latest_;
  // The lowest level at which a candidate must fail.
  int lowest_;
  // Whether any cause will do, and no candidate is a result.
  bool probing_ = false;
  // Of the trials that have ended.
  double slowest_;
  bool cutting_ = true;
  // Whether the original is valid ONNX, so that each candidate must be.
  bool validate_ = false;
  // Gives the inner values: the oracle, unless it has a name.
  ComponentSpec evaluator_;
};

}  // namespace

void ReduceFailure(Inquiry& inquiry) { Steering(inquiry).Reduce(); }

}  // namespace assay
