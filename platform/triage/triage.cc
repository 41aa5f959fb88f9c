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
        mode_(request.failure.result.cell.mode),
        symptom_(SymptomOf(request.failure.result)),
        triage_{.failure = request.failure.result,
                .fails_at = {mode_.level},
                .nodes_before = request.specimen->model.graph().nodes.size(),
                .reduced = request.specimen,
                .trial = request.failure} {
    Pace(request.failure.result);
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
    return FailsTheRun(Try(specimen, level, {std::move(without)}).result.status);
  }

  bool Cures(const SpecimenPtr& specimen, std::vector<std::string> without) {
    return Try(specimen, mode_.level, {std::move(without)}).result.status == Status::kPass;
  }

  void Publish() {
    triage_.seconds = stopwatch_.seconds();
    if (request_.on_progress) request_.on_progress(triage_);
  }

  // Blame that rests on chance would be worse than none.
  bool Repeats() {
    if (triage_.failure.status == Status::kTimeout) return true;
    const Result again = Try(request_.specimen, mode_.level, {{}, request_.timeout_seconds}).result;
    if (SymptomOf(again) == symptom_) return true;
    triage_.notes.push_back(StrCat("It does not fail in the same way twice: the second try was '",
                                   again.status, "'. So nothing is blamed or reduced."));
    return false;
  }

  void FindLevels() {
    for (const int level : request_.levels) {
      if (level != mode_.level && Fails(request_.specimen, level))
        triage_.fails_at.push_back(level);
    }
    std::ranges::sort(triage_.fails_at);
  }

  void BlamePasses() {
    const std::vector<std::string> passes = lab_.Passes(mode_);
    const bool lowest_passes =
        !request_.levels.empty() && triage_.fails_at[0] != request_.levels[0];
    std::vector<std::vector<std::string>> cures = FindCures(
        passes, lowest_passes,
        [&](const std::vector<std::string>& without) { return Cures(request_.specimen, without); });
    if (!cures.empty()) {
      triage_.blame = cures[0];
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
    const int lowest = triage_.fails_at[0];
    if (lowest != mode_.level && !Fails(specimen, lowest)) return false;
    const std::vector<std::string>& blame = triage_.blame;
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

  bool StillFails(const Graph& graph, const std::vector<Value>& inputs) override {
    const auto specimen =
        std::make_shared<const Specimen>(Specimen{graph, inputs, {}, request_.specimen->tolerance});
    Trial trial = Try(specimen, mode_.level, {.validate = validate_, .observe = true});
    // Wrong values may have begun further up as a wrong shape.
    const bool upstream =
        cutting_ && symptom_ == kWrongValues && trial.result.status == Status::kFail;
    if ((!upstream && SymptomOf(trial.result) != symptom_) || !HasTheSameCause(specimen))
      return false;
    symptom_ = SymptomOf(trial.result);
    triage_.reduced = specimen;
    triage_.trial = std::move(trial);
    Publish();
    return true;
  }

  // Only the oracle can judge a graph that has changed.
  bool FailsWithoutStoredOutputs() {
    if (request_.specimen->outputs.empty() || triage_.failure.status != Status::kFail) return true;
    Specimen bare = *request_.specimen;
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

  void Reduce() {
    if (!FailsWithoutStoredOutputs()) return;
    const Specimen& original = *request_.specimen;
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

    Reducer reducer(std::move(draft), *this);
    reducer.Cut();
    cutting_ = false;
    if (const std::vector<Node>& kept = reducer.best().graph.nodes;
        !kept.empty() && (has_values || graph.nodes.size() == 1)) {
      const auto last = std::ranges::find(graph.nodes, kept.back().outputs, &Node::outputs);
      triage_.first_wrong_node = StrCat(Describe(*last), ", node ", last - graph.nodes.begin() + 1,
                                        " of ", graph.nodes.size());
      Publish();
    }
    reducer.Rewire();
    if (request_.wants_polish && !request_.wants_polish(triage_)) return;
    reducer.Polish();
  }

  const TriageRequest& request_;
  Lab& lab_;
  const Mode mode_;
  std::string symptom_;
  const Stopwatch stopwatch_;
  Triage triage_;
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

std::string CauseKey(const Triage& triage) {
  // What surrounds a pass's pattern is by chance, while a kernel's bug is known by its operator.
  const std::vector<std::string>& culprits =
      triage.blame.empty() ? triage.trial.result.facts.operators : triage.blame;
  return StrCat(triage.failure.cell.mode.backend, " ", StrJoin(culprits, " "), " ",
                triage.failure.status == Status::kFail ? "fail" : SymptomOf(triage.failure));
}

}  // namespace assay
