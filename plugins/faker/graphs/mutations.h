// Small changes that move a graph to the edge of a compiler's pattern.
#ifndef ASSAY_FAKER_GRAPHS_MUTATIONS_H_
#define ASSAY_FAKER_GRAPHS_MUTATIONS_H_

#include "assay/faker/graphs/growing_graph.h"

namespace assay::graphs {

// Makes one change among the nodes from index `first` on. Returns false, with the graph as it
// was, if a few attempts gave no valid graph.
bool Mutate(GrowingGraph& growing, size_t first, RandomChoices& random);

}  // namespace assay::graphs

#endif  // ASSAY_FAKER_GRAPHS_MUTATIONS_H_
