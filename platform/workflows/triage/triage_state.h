// One triage while it is under way: its trials, and what they have shown so far.
#ifndef ASSAY_WORKFLOWS_TRIAGE_TRIAGE_STATE_H_
#define ASSAY_WORKFLOWS_TRIAGE_TRIAGE_STATE_H_

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "assay/base/stopwatch.h"
#include "assay/workflows/triage/rounding_check.h"
#include "assay/workflows/triage/triage.h"

namespace assay {

using CasePtr = std::shared_ptr<const Case>;

// Returns what a smaller case must keep, to fail in the same way. The run has its case.
std::string SymptomOf(const DetailedResult& run);

// Returns the case's inputs. A fed one is as in the failing run, or after a crash the oracle's.
ValueSets InputSetsOf(const Case& data);

// Several threads may make trials at once. Each throws Session::Cancelled once the budget is spent.
class TriageState {
 public:
  TriageState(const TriageRequest& asked, Session& own_session);

  // Runs the case in the failure's mode, but at this level. The status is kSkipped if the case
  // itself is at fault. It is kPass if only rounding fails the case, unless that is all that fails
  // the original.
  DetailedResult Try(const CasePtr& data, int level, JobOptions options = {});
  // Returns whether the case has the failure's status.
  bool Fails(const CasePtr& data, int level, std::vector<std::string> without = {});
  // Returns whether a trial with this status is rid of the failure.
  bool IsCure(Status status) const;
  bool IsFixedWithout(const CasePtr& data, std::vector<std::string> without);

  // It is false if that is the backend under test. The run's passes do not apply.
  bool PassesOnOnnxRuntime(const CasePtr& data);

  // Here they do apply, and the same holds.
  bool PassesOnReference(const CasePtr& data);

  // Returns whether the original fails only because rounding exceeds a tolerance that was stated.
  bool RoundingExplainsFailure();

  // Returns a case of another graph, under the original's tolerance.
  CasePtr CaseOf(const Graph& graph, const ValueSets& inputs) const;
  // Returns the graph's outputs, from the oracle or else from the backend at this level.
  std::optional<ValueSets> Evaluate(const Graph& graph, const ValueSets& inputs, int level,
                                    JobOptions options);
  // Does the same without the run's passes, from the oracle or the backend's lowest level.
  std::optional<ValueSets> EvaluateAsGiven(const Graph& graph, const ValueSets& inputs,
                                           bool on_backend);
  // Returns text such as "Conv 'conv1', node 12 of 50", for the place of this node in the request.
  std::string DescribePlace(const Node& node) const;

  // From now on, this failing part of the case stands for the whole. No trial may be running.
  void NarrowTo(DetailedResult part);

  // Returns the timeout of a trial that states none.
  double TrialTimeout();
  // Takes back the levels, the blame and the reduced case.
  void ForgetFindings();

  // Tells whoever asked of the triage as it now stands. No trial may be running.
  void Publish();
  Triage Finish();

  const TriageRequest& request;
  Session& session;
  // These are the request's failure and its case, until NarrowTo() replaces them.
  DetailedResult subject;
  CasePtr original;
  const Mode mode;
  // The original cell had this timeout.
  const double full_timeout;
  Triage triage;

 private:
  CaseJob JobFor(const CasePtr& data, int level, JobOptions options) const;
  bool PassesOn(const Mode& witness, const CasePtr& data, std::vector<std::string> without);
  bool IsWithinBudget() const;
  std::vector<std::string> PassesOfRun() const;

  const Stopwatch stopwatch_;
  RoundingCheck rounding_;
  std::mutex rounding_mutex_;
  std::optional<bool> rounding_explains_failure_;
  // It guards the count of trials, and the time of the slowest that has ended.
  std::mutex mutex_;
  double slowest_;
};

}  // namespace assay

#endif  // ASSAY_WORKFLOWS_TRIAGE_TRIAGE_STATE_H_
