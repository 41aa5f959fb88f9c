// Judges each node of a graph on the values that the backend itself fed it. It learns those values
// by running the graph with further outputs, which needs nothing else from a backend.
#ifndef ASSAY_CHECKER_LAYER_CHECK_H_
#define ASSAY_CHECKER_LAYER_CHECK_H_

#include <optional>
#include <string>
#include <vector>

#include "assay/checker/part_judge.h"

namespace assay {

struct LayerVerdict {
  struct Fault {
    // This names the node, and is one phrase.
    std::string where;
    std::string description;
    // It is empty if the value has no name in the graph itself.
    std::string value;
  };

  // This is the first that was found.
  std::optional<Fault> fault;
  std::optional<Verdict> doubt;
  // Every layer of a run that gave the very outputs of the graph's own run was judged.
  bool covers_outputs = false;
  // This is set if the outputs are covered although they differ from that run's, because their
  // errors are no larger. It is the bound that they were held to.
  std::optional<double> bound_of_outputs;
  // If no layer could be judged, this says why.
  std::string obstacle;
  std::vector<Accuracy> accuracy;
};

// `actual` has the outputs that the backend gave for the graph as it is.
LayerVerdict CheckLayers(const Part& whole, const std::vector<Value>& actual,
                         const decltype(Evidence::run_graph)& run_graph,
                         const std::string& arithmetic, Host& host);

}  // namespace assay

#endif  // ASSAY_CHECKER_LAYER_CHECK_H_
