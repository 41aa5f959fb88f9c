// Runs a graph on the shapes of its inputs, to see whether they fit. It computes only the small
// values that follow from shapes and constants, so its cost does not grow with the weights.
#ifndef ASSAY_FAKER_DRY_RUN_H_
#define ASSAY_FAKER_DRY_RUN_H_

#include <map>
#include <string>

#include "assay/host/host.h"
#include "assay/ir/graph.h"

namespace assay {

struct DryRun {
  // The shapes suit this many nodes from the start.
  size_t fitting_nodes = 0;
  // It is true also where too little is known to tell.
  bool fits = false;
  // These are the sizes of the operands and results of the first node that does not fit.
  Dims misfit_sizes;
  // A window with a stride left one element of an image, so the later ones would see only padding.
  bool shrinks_to_a_point = false;
  std::map<std::string, Type> types;
};

// `known` has the values of any inputs that are already settled.
DryRun RunDry(const Graph& graph, std::map<std::string, Type> input_types,
              const std::map<std::string, Tensor>& known, Host& host);

}  // namespace assay

#endif  // ASSAY_FAKER_DRY_RUN_H_
