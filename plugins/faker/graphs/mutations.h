// Small changes that move a graph to the edge of a compiler's pattern.
#ifndef ASSAY_FAKER_GRAPHS_MUTATIONS_H_
#define ASSAY_FAKER_GRAPHS_MUTATIONS_H_

#include "assay/faker/graphs/draft.h"

namespace assay::graphs {

// Makes one change among the nodes from index `first` on. Returns false, with the draft as it
// was, if a few attempts gave no valid graph.
bool Mutate(Draft& draft, size_t first, Dice& dice);

}  // namespace assay::graphs

#endif  // ASSAY_FAKER_GRAPHS_MUTATIONS_H_
