// What the backend's tests share.
#ifndef ASSAY_BACKENDS_LLVM_CPU_TESTING_H_
#define ASSAY_BACKENDS_LLVM_CPU_TESTING_H_

#include <string>
#include <vector>

#include "assay/assay.h"
#include "assay/base/expect_error.h"

namespace assay::llvm_cpu {

using Values = std::vector<Value>;

Tensor Floats(Dims dims, const std::vector<double>& elements);
Tensor Ints(Dims dims, const std::vector<int64_t>& elements);

// From a graph in ONNX's text syntax, without its name. It may use the domain `test`.
Graph Parse(const std::string& graph, int opset = 21);

// Runs at every level, and expects the same bits from each.
Values RunAtAllLevels(const Graph& graph, const Values& inputs);

}  // namespace assay::llvm_cpu

#endif  // ASSAY_BACKENDS_LLVM_CPU_TESTING_H_
