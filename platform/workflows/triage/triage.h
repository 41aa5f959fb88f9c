// From a failure to its cause: the passes to blame, and the smallest case that fails the same way.
#ifndef ASSAY_WORKFLOWS_TRIAGE_TRIAGE_H_
#define ASSAY_WORKFLOWS_TRIAGE_TRIAGE_H_

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "assay/engine/workers/lab.h"

namespace assay {

// A case that fails, and how.
struct Exhibit {
  SpecimenPtr specimen;
  Trial trial;
};

// What is known so far.
struct Triage {
  // Of the original case.
  Result failure;
  // The backend's levels at which that fails with this status.
  std::vector<int> fails_at;
  // Without these passes it does not, and none of them is needless.
  std::vector<std::string> blame;
  // Other such sets, none of them smaller.
  std::vector<std::vector<std::string>> also_cured_by;
  // Whether the search for them has ended.
  bool blame_known = false;
  // "Conv 'conv1', node 12 of 50". Empty if it is not known.
  std::string first_wrong_node;

  size_t nodes_before = 0;
  Exhibit reduced;
  // The part of the blame that the reduced case needs. It is less if the original has several bugs.
  std::vector<std::string> cure;
  // The original without the reduced case's nodes, if that fails too.
  std::optional<Exhibit> rest;

  // What the reader should know of the limits of all this.
  std::vector<std::string> notes;
  // Whether it ran to its end.
  bool finished = false;
  int trials = 0;
  double seconds = 0;
};

struct TriageRequest {
  Exhibit failure;
  // All of the backend's.
  std::vector<int> levels;
  // For a trial, and for all of them; 0 for no limit.
  double timeout_seconds = 0;
  double budget_seconds = 0;
  // Hears of each better result. It may be null.
  std::function<void(const Triage&)> on_progress;
  // Asked as soon as CauseKey() is settled: whether to go on reducing. It may be null.
  std::function<bool(const Triage&)> wants_more;
};

// Returns the best that it has when the budget ends, or on an interrupt.
Triage RunTriage(const TriageRequest& request, Lab& lab);

// The passes that the reduced case needs, or else its operators.
const std::vector<std::string>& Culprits(const Triage& triage);

// The same for two failures that probably have one cause: "fail Pad_Fusion", "crash Mod SIGFPE".
std::string CauseKey(const Triage& triage);

}  // namespace assay

#endif  // ASSAY_WORKFLOWS_TRIAGE_TRIAGE_H_
