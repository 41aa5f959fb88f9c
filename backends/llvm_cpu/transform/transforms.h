// Rewrites of the loop IR, in the order in which they run. Only InlineMath and SplitReductions
// can change a bit of a result.
#ifndef ASSAY_BACKENDS_LLVM_CPU_TRANSFORM_TRANSFORMS_H_
#define ASSAY_BACKENDS_LLVM_CPU_TRANSFORM_TRANSFORMS_H_

#include "assay/backends/llvm_cpu/loop/module.h"
#include "assay/backends/llvm_cpu/loop/target.h"

namespace assay::llvm_cpu {

// Removes the kernels that neither lead to an output nor can fail.
void RemoveDeadKernels(Module& module);

// Puts the values of one-element constants in the place of their loads.
void InlineScalars(Module& module);

// Replaces calls of exp, tanh, erf and erfc on float32, and some constant powers, by arithmetic
// that runs in vectors.
void InlineMath(Module& module);

// Moves a map without a reduction into its only reader, if no element is then computed twice.
void FuseElementwise(Module& module);

// Moves an elementwise map into the reduction whose result only it reads.
void FuseEpilogues(Module& module);

// Stores the result of a convolution with its channels innermost, and likewise what is computed
// from it channel by channel. Inputs and outputs keep their layout.
void PutChannelsLast(Module& module);

// Merges neighbouring loops of a map, and nested folds, where that needs no division.
void CollapseLoops(Module& module);

// Turns a long reduction of consecutive elements into several interleaved ones, which a vector
// can do at once. Of sums, only those in float64 or of integers.
void SplitReductions(Module& module);

// Computes a sum of products in tiles that fill the vector registers, in an order that keeps the
// shared operand in the cache.
void TileContractions(Module& module, const Target& target);

// Copies an operand of a tiled contraction into the order in which the tiles read it.
void PackOperands(Module& module);

// Marks the temporaries that depend on no input, so that they are computed only once.
void PrecomputeConstants(Module& module);

// Cuts a map where a condition on one of its axes changes, as at the seams of a Concat or a Pad.
void PartitionLoops(Module& module);

// Makes the other maps compute neighbouring elements at once, in vectors.
void Vectorize(Module& module, const Target& target);

// Gives each large map an outer loop for threads to share.
void Parallelize(Module& module, int threads);

// Places the temporaries in the workspace. With `reuse`, those that are never live at the same
// time share memory.
void PlanMemory(Module& module, bool reuse);

}  // namespace assay::llvm_cpu

#endif  // ASSAY_BACKENDS_LLVM_CPU_TRANSFORM_TRANSFORMS_H_
