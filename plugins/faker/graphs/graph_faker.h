// The faker of whole graphs.
#ifndef ASSAY_FAKER_GRAPHS_GRAPH_FAKER_H_
#define ASSAY_FAKER_GRAPHS_GRAPH_FAKER_H_

#include "assay/plugin/components.h"

namespace assay {

// This is a Faker's `invent`. It grows a graph node by node on real values, or mutates the
// request's base.
FakeCase InventGraph(const InventRequest& request, const Options& options);

ComponentInfo GraphFakerInfo();

}  // namespace assay

#endif  // ASSAY_FAKER_GRAPHS_GRAPH_FAKER_H_
