// The checker of a model that is meant to differ from its original, as a quantised one is.
#ifndef ASSAY_CHECKER_SIMILAR_H_
#define ASSAY_CHECKER_SIMILAR_H_

#include "assay/plugin/components.h"

namespace assay {

// A Checker. It holds each output to thresholds, and names the layer at which the two models part.
Verdict CheckSimilar(const Evidence& evidence, const Options& options);

ComponentInfo SimilarInfo();

}  // namespace assay

#endif  // ASSAY_CHECKER_SIMILAR_H_
