// Describes a graph for the page.
#ifndef ASSAY_RESULTS_HTML_GRAPH_JSON_H_
#define ASSAY_RESULTS_HTML_GRAPH_JSON_H_

#include "assay/base/json.h"
#include "assay/ir/graph.h"

namespace assay {

// A small graph has a "picture" in SVG. A larger one has "nodes", which page/graph.js explores.
JsonObject GraphJson(const Graph& graph);

}  // namespace assay

#endif  // ASSAY_RESULTS_HTML_GRAPH_JSON_H_
