// Makes a case smaller for as long as it fails in the same way.
#ifndef ASSAY_WORKFLOWS_TRIAGE_REDUCE_H_
#define ASSAY_WORKFLOWS_TRIAGE_REDUCE_H_

#include <string>
#include <utility>
#include <vector>

#include "assay/workflows/triage/draft.h"

namespace assay {

// Its steps are meant to be taken in order. Each candidate goes to the referee.
class Reducer {
 public:
  Reducer(Draft draft, Referee& referee) : best_(std::move(draft)), referee_(referee) {}

  // Removes nodes and outputs, and changes nothing else. So the last node that is left is the
  // first of the original that goes wrong.
  void Cut();
  // Takes nodes out of the middle, and the branches out of conditions.
  void Rewire();
  // Drops what is optional, and shrinks the shapes and then the values.
  void Polish();

  const Draft& best() const { return best_; }

 private:
  // Each returns whether it made the case smaller.
  bool Offer(Draft candidate);
  // For one whose values and types have to be found again.
  bool OfferChanged(Draft candidate);
  bool OfferExcerpt(const Draft& whole, const std::vector<size_t>& nodes);
  bool FindWindow();
  bool DropNodes();
  void Trim();
  bool DropOutputs();
  bool Bypass(size_t index);
  bool InlineBranch(size_t index);
  bool DropOptions(size_t index);
  // These are in shrink.cc.
  bool FixShapes();
  bool DropLeadingAxis();
  bool ShrinkAxes(int64_t size);
  bool ShrinkShapes();
  void SimplifyValues();

  Draft best_;
  Referee& referee_;
};

}  // namespace assay

#endif  // ASSAY_WORKFLOWS_TRIAGE_REDUCE_H_
