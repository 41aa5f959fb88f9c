// What several transforms ask of a map.
#ifndef ASSAY_BACKENDS_LLVM_CPU_TRANSFORM_ANALYSIS_H_
#define ASSAY_BACKENDS_LLVM_CPU_TRANSFORM_ANALYSIS_H_

#include <optional>
#include <vector>

#include "assay/backends/llvm_cpu/loop/module.h"

namespace assay::llvm_cpu {

// The distinct nodes of one kind, each after those inside it.
std::vector<Expr> NodesOf(const Expr& root, Opcode opcode);

// Of a map that is one sum of products: the MulAdd that adds a term.
std::optional<Expr> ContractionStep(const MapForm& map);

// Whether a vector would have to do some operation one lane at a time, as it does a library call.
bool HasScalarOperations(const Expr& root);

// By buffer: whether it is the same in every run.
std::vector<bool> InvariantBuffers(const Module& module);

// Merges the loop of `axis` with the one around it.
MapForm MergeLoops(MapForm map, size_t axis);

// Merges each fold with the one directly inside it, where that needs no division.
Expr MergeFolds(const Expr& root);

int CountDivisions(const Expr& root);

// Adds a temporary that holds `value` for each position of the counters, and appends the kernel
// that fills it to `kernels`. Returns the temporary's number.
int Materialize(Module& module, const std::string& name, const Index& counters, const Expr& value,
                std::vector<Kernel>& kernels);

// The extents of variables that come from Counter().
Dims ExtentsOf(const Index& counters);

}  // namespace assay::llvm_cpu

#endif  // ASSAY_BACKENDS_LLVM_CPU_TRANSFORM_ANALYSIS_H_
