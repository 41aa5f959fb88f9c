// Questions about ONNX's operators that checks for mistakes ask.
#ifndef ASSAY_ONNX_OPERATORS_H_
#define ASSAY_ONNX_OPERATORS_H_

#include <string>
#include <vector>

#include "assay/ir/graph.h"

namespace assay {

// Those of the default domain at an opset, sorted.
std::vector<std::string> OperatorNames(int opset);

// Those that the node's schema has, at the node's opset or, with `at_any_opset`, at any.
std::vector<std::string> AttributeNames(const Node& node, bool at_any_opset = false);

// Returns how many inputs the operator may have at most, at any opset.
int MostInputs(const std::string& op);

// Whether the node leaves out a list, such as a convolution's strides, and so means this one.
bool IsImpliedAttribute(const Node& node, const std::string& key, const Attribute& attribute);

// Whether the schema allows just one type at this input, as for the scales of Resize.
bool HasFixedInputType(const Node& node, size_t input);

}  // namespace assay

#endif  // ASSAY_ONNX_OPERATORS_H_
