// The operators that only arrange whole values or direct control. They run between regions.
#ifndef ASSAY_BACKENDS_LLVM_CPU_RUNTIME_STRUCTURAL_H_
#define ASSAY_BACKENDS_LLVM_CPU_RUNTIME_STRUCTURAL_H_

#include <functional>
#include <string>
#include <vector>

#include "assay/ir/graph.h"
#include "assay/ir/value.h"

namespace assay::llvm_cpu {

using Values = std::vector<Value>;

struct Invocation {
  const Node& node;
  // By port, with none for those left out.
  Values inputs;
  // Runs the subgraph of an attribute.
  std::function<Values(const std::string& attribute, const Values& inputs)> run;
};

// Returns the outputs by port.
using StructuralOp = Values (*)(const Invocation&);

// Each is null for any other operator.
StructuralOp FindControlFlowOp(const Node& node);
StructuralOp FindContainerOp(const Node& node);

}  // namespace assay::llvm_cpu

#endif  // ASSAY_BACKENDS_LLVM_CPU_RUNTIME_STRUCTURAL_H_
