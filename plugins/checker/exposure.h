// Chooses the inner values that a run shows. A value that is an output cannot lie inside a fusion,
// so each choice leaves larger fusions as they are than the one before it.
#ifndef ASSAY_CHECKER_EXPOSURE_H_
#define ASSAY_CHECKER_EXPOSURE_H_

#include <string>
#include <unordered_set>

#include "assay/checker/traced_graph.h"

namespace assay {

enum class Exposure {
  kEveryValue,
  // These are the values that go into matrix products, residual sums and quantised tensors.
  kBetweenProducts,
  // These are only those of them at which the graph forks, so attention can stay in one piece.
  kBetweenBlocks,
};

// The result includes those of the graph's outputs that nodes give.
std::unordered_set<std::string> ValuesToExpose(const TracedGraph& traced, Exposure exposure);

// Returns whether a compiler that shows a value may yet compute it again within its reader.
bool MayMergeInto(const TracedGraph& traced, size_t producer, size_t reader);

}  // namespace assay

#endif  // ASSAY_CHECKER_EXPOSURE_H_
