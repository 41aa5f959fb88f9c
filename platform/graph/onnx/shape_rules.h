// Our own shape rules, for the operators on which ONNX's inference contradicts its specification.
// A pass folds Shape from what inference says, so a size that is not certain must stay unknown.
#ifndef ASSAY_ONNX_SHAPE_RULES_H_
#define ASSAY_ONNX_SHAPE_RULES_H_

#include <vector>

#include "assay/ir/graph.h"

namespace assay {

// The type of one of the node's inputs, without a shape that ONNX's inference would misread.
Type TypeShownToOnnx(const Node& node, const Graph& scope, const std::string& input);

// Corrects the types that ONNX has inferred for the node's outputs. Throws InvalidInput if the
// shapes of its inputs break the operator's rules.
void CorrectInferredTypes(const Node& node, const Graph& scope, std::vector<Type>& types);

}  // namespace assay

#endif  // ASSAY_ONNX_SHAPE_RULES_H_
