// What ONNX's checker and the oracle accept, though the specification gives it no one answer.
#ifndef ASSAY_FAKER_GRAPHS_PITFALLS_H_
#define ASSAY_FAKER_GRAPHS_PITFALLS_H_

#include <string_view>
#include <vector>

#include "assay/faker/graphs/dice.h"
#include "assay/ir/graph.h"

namespace assay::graphs {

// The wildest numbers for which the operator's result is defined.
Reach ReachOf(std::string_view op);

// False where the schema allows integers but nothing says how the result is rounded.
bool IsSpecifiedFor(std::string_view op, DType dtype);

// The largest magnitude among real numbers, which is infinite if one of them is NaN.
double Magnitude(const Tensor& tensor);

// Gives up the attempt unless the node has one right result. Tensor() stands for what is left out
// or is no tensor. Integer overflow is not looked for.
void NeedSpecified(const Node& node, const std::vector<Tensor>& inputs, const Tensor& output);

}  // namespace assay::graphs

#endif  // ASSAY_FAKER_GRAPHS_PITFALLS_H_
