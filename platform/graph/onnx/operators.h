// Questions about ONNX's operators that only tests ask.
#ifndef ASSAY_ONNX_OPERATORS_H_
#define ASSAY_ONNX_OPERATORS_H_

#include <string>
#include <vector>

#include "assay/ir/graph.h"

namespace assay {

// Those of the default domain at an opset, sorted.
std::vector<std::string> OperatorNames(int opset);

// Whether the schema allows just one type at this input, as for the scales of Resize.
bool HasFixedInputType(const Node& node, size_t input);

}  // namespace assay

#endif  // ASSAY_ONNX_OPERATORS_H_
