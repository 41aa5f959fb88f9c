// Makes a case smaller for as long as it fails in the same way.
#ifndef ASSAY_WORKFLOWS_TRIAGE_REDUCE_H_
#define ASSAY_WORKFLOWS_TRIAGE_REDUCE_H_

#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "assay/base/minimize.h"
#include "assay/workflows/triage/candidate.h"

namespace assay {

// Its steps are meant to be taken in order. It checks up to `threads` candidates at once, and
// always takes the first in its own order that fails, so the result does not depend on that number.
class Reducer {
 public:
  Reducer(Candidate original, BugChecker& checker, int threads = 1)
      : best_(std::move(original)), checker_(checker), threads_(threads) {}

  // Keeps a minimal sequence of the data sets, and then looks for a shorter one among the others.
  void DropDataSets();
  // Removes nodes and outputs, and changes nothing else. So the last node that is left is the
  // first of the original that goes wrong.
  void Cut();
  // Does the same for a node that is known to go wrong. It starts with that node alone, and adds
  // what leads to it only as needed. Returns false, with nothing changed, if none of that fails.
  bool CutAt(size_t node);
  // Does as CutAt() does, but takes the first excerpt that fails, and only a small one. It needs no
  // values beforehand: it evaluates the graph once, for those around the node.
  bool CutNear(size_t node);
  // Takes nodes out of the middle, the branches out of conditions, and the bodies out of loops.
  void Rewire();
  // Puts an Identity in the place of each node that returns its input. Returns whether it did.
  bool ReplaceIdleNodes();
  // Puts an Identity of the right output in the place of all nodes.
  void ReplaceWholeGraph();
  // Drops what is optional, and shrinks the shapes and then the values.
  void Simplify();

  Candidate& best() { return best_; }

 private:
  using Proposer = std::function<std::optional<Candidate>(size_t number)>;

  // Makes the first of `count` proposals that has the bug the best case, and returns its number.
  std::optional<size_t> TakeFirst(size_t count, const Proposer& propose);
  // Does the same for edits, after which values and types have to be found again.
  bool TakeFirstEdit(const std::vector<Edit>& edits);
  // Does the same for excerpts of `whole`, each with the nodes that `nodes_at` gives.
  std::optional<size_t> TakeFirstExcerpt(const Candidate& whole, size_t count,
                                         const std::function<IndexList(size_t)>& nodes_at);
  // Keeps a minimal part of `count` items, and returns whether any went.
  bool DropItems(size_t count, const std::function<void(Candidate&, const IndexList&)>& keep_only);

  // Each of these returns whether it made the case smaller.
  bool TakeFailingWindow();
  bool DropNodes();
  bool DropOutputs();
  bool DropOptions(size_t index);
  void DropNodesAndOutputs();
  // These two are in loop_bodies.cc. The edit leaves one turn of the loop, and nothing after it.
  static Edit FirstTurnOf(size_t loop);
  bool BypassNodeInBody();
  // These are in shrink.cc.
  void FixShapes();
  bool DropLeadingAxis();
  // With `drastically`, these try only lengths that are far shorter.
  bool ShrinkAxes(int64_t size, bool drastically);
  bool ShrinkEachSize(bool drastically);
  bool ShrinkShapes();
  void SimplifyValues();

  Candidate best_;
  BugChecker& checker_;
  const int threads_;
};

}  // namespace assay

#endif  // ASSAY_WORKFLOWS_TRIAGE_REDUCE_H_
