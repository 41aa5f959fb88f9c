// Public: the standard passes. None touches a node that the host overrides or that has no
// schema or a control edge, and none changes the names or the order of a graph's inputs and
// outputs. None relies on a declared shape, other than that of the graph's inputs.
#ifndef ASSAY_PASS_STANDARD_PASSES_H_
#define ASSAY_PASS_STANDARD_PASSES_H_

#include <functional>
#include <vector>

#include "assay/pass/pass.h"

namespace assay {

// "infer-types", from level 0. An inferred shape replaces a declared one that contradicts it.
Pass InferTypesPass();

// "expand-functions", from level 0: replaces each node that `is_native` refuses by its ONNX
// function body, again and again, in subgraphs too. A node without a body stays. A function of
// 16-bit floats is computed in float32.
Pass ExpandFunctionsPass(std::function<bool(const Node&)> is_native);

// "fold-constants", from level 1: computes the nodes that read only constants, and Shape and Size
// of known shapes, inferring types as it goes. Leaves what is random or the evaluator refuses.
Pass FoldConstantsPass();

// "eliminate-identities", from level 1: Identity, a Cast to the same type, and the like.
Pass EliminateIdentitiesPass();

// "eliminate-dead-code", from level 1: unread nodes and constants.
Pass EliminateDeadCodePass();

// "eliminate-common-subexpressions", from level 2.
Pass EliminateCommonSubexpressionsPass();

// "fold-batch-norm", from level 2: an inference BatchNormalization into the Conv before it. The
// new weights are nodes over constants, so follow it with fold-constants.
Pass FoldBatchNormPass();

// "split-grouped-conv", from level 0: a patch for devices without groups.
Pass SplitGroupedConvPass();

// Returns one of each. Its expand-functions expands every function but ONNX Runtime's operators.
std::vector<Pass> StandardPasses();

}  // namespace assay

#endif  // ASSAY_PASS_STANDARD_PASSES_H_
