// Keeps the fuzzer away from nodes that have no single right result, although ONNX's checker and
// the oracle accept them. Each operator's record has the rules.
#ifndef ASSAY_FAKER_GRAPHS_SPECIFIED_RESULTS_H_
#define ASSAY_FAKER_GRAPHS_SPECIFIED_RESULTS_H_

#include <span>

#include "assay/ir/graph.h"

namespace assay::graphs {

// Returns the largest absolute value of a real number, or infinity if one of them is NaN.
double Magnitude(const Tensor& tensor);

// Gives up the attempt unless the node has one right result. Tensor() stands for an input that is
// left out or is no tensor. This does not look for an overflow in sums of integers.
void NeedSpecifiedResult(const Node& node, std::span<const Tensor> inputs, const Tensor& output);

}  // namespace assay::graphs

#endif  // ASSAY_FAKER_GRAPHS_SPECIFIED_RESULTS_H_
