// Finds the layer at which a model parts from its original.
#ifndef ASSAY_CHECKER_SIMILAR_LAYERS_H_
#define ASSAY_CHECKER_SIMILAR_LAYERS_H_

#include <string>
#include <vector>

#include "assay/checker/similar_original.h"
#include "assay/checker/similar_thresholds.h"

namespace assay {

struct Parting {
  // These are the figures of each value that both models have, in the order of the case's graph.
  std::vector<Accuracy> layers;
  // From this value on, all are below the thresholds on some path to one of the outputs. It is
  // empty if there is no such value.
  std::string value;
  // This names its node, and says how it falls short.
  std::string description;
};

// Runs the case on the backend with its inner values as outputs, and throws if that fails.
Parting FindParting(const Evidence& evidence, const OriginalModel& original,
                    const SimilarityThresholds& thresholds, const std::vector<std::string>& outputs,
                    Host& host);

}  // namespace assay

#endif  // ASSAY_CHECKER_SIMILAR_LAYERS_H_
