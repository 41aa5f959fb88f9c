// Rewrites of the loop IR. None reorders arithmetic, so none changes a bit of any result.
#ifndef ASSAY_BACKENDS_LLVM_CPU_TRANSFORM_TRANSFORMS_H_
#define ASSAY_BACKENDS_LLVM_CPU_TRANSFORM_TRANSFORMS_H_

#include "assay/backends/llvm_cpu/loop/module.h"

namespace assay::llvm_cpu {

// Removes the kernels that neither lead to an output nor can fail.
void RemoveDeadKernels(Module& module);

// Puts the values of one-element constants in the place of their loads.
void InlineScalars(Module& module);

// Moves a map without a reduction into its only reader, if no element is then computed twice.
void FuseElementwise(Module& module);

// Moves an elementwise map into the reduction whose result only it reads.
void FuseEpilogues(Module& module);

// Merges neighbouring loops of a map where that needs no division.
void CollapseLoops(Module& module);

// Makes a map of reductions compute neighbouring elements at once, in vectors. LLVM cannot: it
// vectorises inner loops, and here that would reorder a sum.
void VectorizeReductions(Module& module);

// Places the temporaries in the workspace. With `reuse`, those that are never live at the same
// time share memory.
void PlanMemory(Module& module, bool reuse);

}  // namespace assay::llvm_cpu

#endif  // ASSAY_BACKENDS_LLVM_CPU_TRANSFORM_TRANSFORMS_H_
