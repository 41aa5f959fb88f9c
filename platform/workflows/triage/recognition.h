// Tells in a few trials whether a failure has a cause that was found before.
#ifndef ASSAY_PLATFORM_WORKFLOWS_TRIAGE_RECOGNITION_H_
#define ASSAY_PLATFORM_WORKFLOWS_TRIAGE_RECOGNITION_H_

#include <optional>

#include "assay/workflows/triage/triage.h"

namespace assay {

struct Recognition {
  // This is the case without the nodes that have the cause, if that fails too.
  std::optional<DetailedResult> rest;
};

// The nodes that the cause needs must fail by themselves in the same way, and be cured by skipping
// its passes. It returns nothing otherwise, and also if they have an option that could be another
// bug's need.
std::optional<Recognition> Recognize(const Cause& cause, const std::vector<NodeFeatures>& features,
                                     const TriageRequest& request, Session& session);

}  // namespace assay

#endif  // ASSAY_PLATFORM_WORKFLOWS_TRIAGE_RECOGNITION_H_
