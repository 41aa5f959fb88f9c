#include "assay/triage/triage.h"

#include <algorithm>
#include <utility>

#include "assay/base/stopwatch.h"
#include "assay/base/str_cat.h"
#include "assay/base/text.h"
#include "assay/html/cause.h"
#include "assay/sched/interrupt.h"
#include "assay/triage/blame.h"
#include "assay/triage/reduce.h"

namespace assay {
namespace {

constexpr char kWrongValues[] = "fail wrong values";

// What a smaller case must keep, to fail in the same way.
std::string SymptomOf(const Result& result) {
  if (result.status == Status::kTimeout) return ToString(result.status);
  const std::string cause = GeneralCause(CauseOf(result));
  return StrCat(result.status, " ",
                result.status == Status::kFail ? cause.substr(0, cause.find(':')) : cause);
}

class Investigation : private Referee {
 public:
  Investigation(const TriageRequest& request, Lab& lab)
      : request_(request),
        lab_(lab),
        original_(request.failure.specimen),
        mode_(request.failure.trial.result.cell.mode),
        symptom_(SymptomOf(request.failure.trial.result)),
        triage_{.failure = request.failure.trial.result,
                .fails_at = {mode_.level},
                .nodes_before = request.failure.specimen->model.graph().nodes.size(),
                .reduced = request.failure},
        latest_(request.failure) {
    Pace(request.failure.trial.result);
  }

  Triage Run() {
    lab_.set_patience([&] {
      return request_.budget_seconds == 0 || stopwatch_.seconds() < request_.budget_seconds;
    });
    Publish();
    try {
      if (Repeats()) {
        FindLevels();
        BlamePasses();
        Reduce();
      }
      triage_.finished = true;
    } catch (const Lab::Stopped&) {
      triage_.notes.emplace_back(
          InterruptSignal() != 0 ? "It was interrupted, so this is the best result so far."
                                 : "The time budget ran out, so this is the best result so far.");
    }
    lab_.set_patience(nullptr);
    triage_.seconds = stopwatch_.seconds();
    return std::move(triage_);
  }

 private:
  // A candidate that hangs must not take the whole budget, and a hang is known by outlasting by far
  // whatever has ended.
  double Timeout() const {
    constexpr double kLeastSeconds = 2;
    constexpr double kMargin = 10;
    const double enough = std::max(kLeastSeconds, kMargin * slowest_);
    return request_.timeout_seconds > 0 ? std::min(request_.timeout_seconds, enough) : enough;
  }

  void Pace(const Result& result) {
    if (result.status != Status::kTimeout) slowest_ = std::max(slowest_, result.seconds);
  }

  Trial Try(const SpecimenPtr& specimen, int level, TrialOptions options = {}) {
    if (options.timeout_seconds == 0) options.timeout_seconds = Timeout();
    Trial trial =
        lab_.Try(specimen, triage_.failure.case_name, {mode_.backend, level, mode_.axes}, options);
    ++triage_.trials;
    Pace(trial.result);
    return trial;
  }

  bool Fails(const SpecimenPtr& specimen, int level, std::vector<std::string> without = {}) {
    return Try(specimen, level, {std::move(without)}).result.status == triage_.failure.status;
  }

  // An error, a crash or a hang is cured by running to the end, whatever the checkers then say.
  bool Cures(const SpecimenPtr& specimen, std::vector<std::string> without) {
    const Status status = Try(specimen, mode_.level, {std::move(without)}).result.status;
    if (triage_.failure.status == Status::kFail) return status == Status::kPass;
    return status == Status::kPass || status == Status::kInconclusive || status == Status::kFail;
  }

  void Publish() {
    triage_.seconds = stopwatch_.seconds();
    if (request_.on_progress) request_.on_progress(triage_);
  }

  // Blame that rests on chance would be worse than none.
  bool Repeats() {
    if (triage_.failure.status == Status::kTimeout) return true;
    Trial trial =
        Try(original_, mode_.level, {.timeout_seconds = request_.timeout_seconds, .observe = true});
    const Result again = trial.result;
    if (SymptomOf(again) == symptom_) {
      triage_.reduced.trial = latest_.trial = std::move(trial);
      return true;
    }
    triage_.notes.push_back(StrCat("It does not fail in the same way twice: the second try was '",
                                   again.status, "'. So nothing is blamed or reduced."));
    return false;
  }

  void FindLevels() {
    for (const int level : request_.levels) {
      if (level != mode_.level && Fails(original_, level)) triage_.fails_at.push_back(level);
    }
    std::ranges::sort(triage_.fails_at);
    lowest_ = triage_.fails_at[0];
  }

  void BlamePasses() {
    const std::vector<std::string> passes = lab_.Passes(mode_);
    const bool lowest_passes =
        !request_.levels.empty() && triage_.fails_at[0] != request_.levels[0];
    std::vector<std::vector<std::string>> cures = FindCures(
        passes, lowest_passes,
        [&](const std::vector<std::string>& without) { return Cures(original_, without); });
    if (!cures.empty()) {
      triage_.blame = triage_.cure = cures[0];
      triage_.also_cured_by.assign(cures.begin() + 1, cures.end());
    } else if (lowest_passes) {
      triage_.notes.push_back(
          StrCat("It fails only from level ", triage_.fails_at[0], ", but ",
                 passes.empty() ? "the backend lists no passes that can be skipped."
                                : "skipping the passes that the backend lists does not cure it."));
    }
    triage_.blame_known = true;
    Publish();
  }

  // Two bugs can share a symptom. They seldom share their levels and their passes too.
  bool HasTheSameCause(const SpecimenPtr& specimen) {
    if (lowest_ != mode_.level && !Fails(specimen, lowest_)) return false;
    const std::vector<std::string>& blame = triage_.cure;
    if (blame.empty()) return true;
    if (!Cures(specimen, blame)) return false;
    for (size_t i = 0; blame.size() > 1 && i < blame.size(); ++i) {
      std::vector<std::string> others = blame;
      others.erase(others.begin() + static_cast<ptrdiff_t>(i));
      if (!Fails(specimen, mode_.level, others)) return false;
    }
    return true;
  }

  std::optional<std::vector<Value>> Evaluate(const Graph& graph,
                                             const std::vector<Value>& inputs) override {
    return lab_.Evaluate({graph, inputs}, evaluator_, request_.timeout_seconds);
  }

  Exhibit Examine(const Graph& graph, const std::vector<Value>& inputs) {
    const auto specimen =
        std::make_shared<const Specimen>(Specimen{graph, inputs, {}, original_->tolerance});
    return {specimen, Try(specimen, mode_.level, {.validate = validate_, .observe = true})};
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
    Publish();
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
      return Cures(latest_.specimen, without);
    });
    triage_.cure = cures.empty() ? PassSet() : cures[0];
    triage_.notes.push_back(
        StrCat("The blame covers several bugs. The reduced case shows the first",
               cures.empty() ? "" : ", which is in ", StrJoin(triage_.cure, " and "), "."));
    lowest_ = mode_.level;
    Adopt();
    return first.best();
  }

  // Only the oracle can judge a graph that has changed.
  bool FailsWithoutStoredOutputs() {
    if (original_->outputs.empty() || triage_.failure.status != Status::kFail) return true;
    Specimen bare = *original_;
    bare.outputs.clear();
    const Result result = Try(std::make_shared<const Specimen>(std::move(bare)), mode_.level,
                              {{}, request_.timeout_seconds})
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

  bool WantsMore() const { return !request_.wants_more || request_.wants_more(triage_); }

  void Reduce() {
    const bool settled = triage_.cure.size() == 1;
    if (settled && !WantsMore()) return;
    if (!FailsWithoutStoredOutputs()) return;
    const Specimen& original = *original_;
    const Graph& graph = original.model.graph();
    validate_ = lab_.IsValid(original);
    Draft draft = DraftOf(graph, original.inputs);
    bool has_values = FindValues(draft, *this);
    if (!has_values) {
      evaluator_ = mode_.backend;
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
      Publish();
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

  const TriageRequest& request_;
  Lab& lab_;
  const SpecimenPtr original_;
  const Mode mode_;
  std::string symptom_;
  const Stopwatch stopwatch_;
  Triage triage_;
  // The last candidate that was accepted, which need not be the smallest.
  Exhibit latest_;
  // The lowest level at which a candidate must fail.
  int lowest_ = 0;
  // Whether any cause will do, and no candidate is a result.
  bool probing_ = false;
  // Of the trials that have ended.
  double slowest_ = 0;
  bool cutting_ = true;
  // Whether the original is valid ONNX, so that each candidate must be.
  bool validate_ = false;
  // Gives the inner values: the oracle, unless it has a name.
  ComponentSpec evaluator_;
};

}  // namespace

Triage RunTriage(const TriageRequest& request, Lab& lab) {
  return Investigation(request, lab).Run();
}

// What surrounds a pass's pattern is by chance, while a kernel's bug is known by its operator.
const std::vector<std::string>& Culprits(const Triage& triage) {
  return triage.cure.empty() ? triage.reduced.trial.result.facts.operators : triage.cure;
}

std::string CauseKey(const Triage& triage) {
  return StrCat(triage.failure.cell.mode.backend, " ", StrJoin(Culprits(triage), " "), " ",
                triage.failure.status == Status::kFail ? "fail" : SymptomOf(triage.failure));
}

}  // namespace assay
