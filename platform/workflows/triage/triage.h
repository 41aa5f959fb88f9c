// From a failure to its cause: the passes to blame, and the smallest case that fails the same way.
#ifndef ASSAY_WORKFLOWS_TRIAGE_TRIAGE_H_
#define ASSAY_WORKFLOWS_TRIAGE_TRIAGE_H_

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "assay/cases/case_data.h"
#include "assay/engine/session.h"
#include "assay/matrix/suite/known_findings.h"

namespace assay {

// It holds what is known so far. Each DetailedResult here has its case.
struct Triage {
  // This is the result of the original case.
  Result failure;
  // The original fails with the same status at these levels of the backend.
  std::vector<int> fails_at;
  // This is a minimal set of passes without which the original does not fail.
  std::vector<std::string> blame;
  // These are other such sets, none of them smaller.
  std::vector<std::vector<std::string>> other_fixes;
  // It is true if the blame is a pass of the run, and the oracle runs its result wrongly too.
  bool is_bug_of_pass = false;
  // It is true once the search for them has ended.
  bool blame_known = false;
  // It reads like "Conv 'conv1', node 12 of 50", and is empty if it is not known.
  std::string first_wrong_node;
  size_t nodes_before = 0;
  DetailedResult reduced;
  // The reduced case needs this part of the blame. It is less if the original has several bugs.
  std::vector<std::string> reduced_blame;
  // This is what the reduced case needs to fail. It is absent until trials have shown that.
  std::optional<NodePattern> needs;
  // If it is not empty, the tool hands back all such values in this wrong form.
  std::string wrong_form;
  // It is false if a second try went otherwise.
  bool repeats = true;
  // This is the original without the reduced case's nodes, if that fails too.
  std::optional<DetailedResult> rest;
  // This is the start of the reduced case, if the request seeks it and it gives a wrong shape. The
  // error only follows from that, so the triage has ended here.
  std::optional<DetailedResult> earlier_wrong_shape;
  // It is true if only stored outputs fail the case, and the oracle accepts the backend's.
  bool oracle_accepts = false;
  // These tell the reader the limits of all this.
  std::vector<std::string> notes;
  bool finished = false;
  int trials = 0;
  double seconds = 0;
};

struct TriageRequest {
  // It has its case.
  DetailedResult failure;
  // These are all the levels of the backend.
  std::vector<int> levels;
  // It limits all trials together, unless it is 0.
  double budget_seconds = 0;
  // So many trials may run at once.
  int threads = 1;
  // It hears of each better result, and may be null.
  std::function<void(const Triage&)> on_progress;
  // It is asked, as soon as CauseOfTriage() is settled, whether to go on reducing. It may be null.
  std::function<bool(const Triage&)> wants_more;
  // If it is false, no other level is tried and no pass is blamed.
  bool blames = true;
  bool seeks_earlier_wrong_shape = false;
};

// Returns whether the cell fails only because rounding exceeds a tolerance that was stated. The
// failure has its case.
bool RoundingExplains(const DetailedResult& failure, Session& session);

// Returns the best that it has when the budget ends, or on an interrupt.
Triage RunTriage(const TriageRequest& request, Session& session);

// Returns the backend's name as a Cause has it.
std::string ToolOf(const Mode& mode);

Cause CauseOfTriage(const Triage& triage);

}  // namespace assay

#endif  // ASSAY_WORKFLOWS_TRIAGE_TRIAGE_H_
