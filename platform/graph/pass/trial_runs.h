// Finds nodes that break rules of their operators which ONNX's inference does not check.
#ifndef ASSAY_PLATFORM_GRAPH_PASS_TRIAL_RUNS_H_
#define ASSAY_PLATFORM_GRAPH_PASS_TRIAL_RUNS_H_

#include <optional>

#include "assay/base/error.h"
#include "assay/pass/pass.h"

namespace assay {

// Has the context's evaluator run some nodes of `graph` on made-up floats, and returns its first
// refusal. It leaves out the nodes that `known` has too, with the same operands. Both graphs have
// their inferred types.
std::optional<Error> FindRefusedNode(const Graph& graph, const Graph& known,
                                     const PassContext& context);

}  // namespace assay

#endif  // ASSAY_PLATFORM_GRAPH_PASS_TRIAL_RUNS_H_
