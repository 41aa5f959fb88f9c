// The table of operators.
#ifndef ASSAY_BACKENDS_REFERENCE_KERNELS_KERNELS_H_
#define ASSAY_BACKENDS_REFERENCE_KERNELS_KERNELS_H_

#include <span>
#include <string_view>
#include <vector>

#include "assay/backends/reference/call.h"

namespace assay::reference {

std::vector<const Kernel*> AllKernels();

// Finds a kernel by the qualified name of its operator, at any opset. Returns null if there is
// none.
const Kernel* FindKernel(std::string_view op);

// Each family is in the file of its name.
std::span<const Kernel> AttentionKernels();
std::span<const Kernel> BinaryKernels();
std::span<const Kernel> CastKernels();
std::span<const Kernel> ControlKernels();
std::span<const Kernel> ConvolutionKernels();
std::span<const Kernel> EinsumKernels();
std::span<const Kernel> GatherKernels();
std::span<const Kernel> GenerateKernels();
std::span<const Kernel> LossKernels();
std::span<const Kernel> MatrixKernels();
std::span<const Kernel> NormalizationKernels();
std::span<const Kernel> PoolKernels();
std::span<const Kernel> QuantizeKernels();
std::span<const Kernel> RandomKernels();
std::span<const Kernel> RecurrentKernels();
std::span<const Kernel> ReduceKernels();
std::span<const Kernel> RegionKernels();
std::span<const Kernel> ResizeKernels();
std::span<const Kernel> SearchKernels();
std::span<const Kernel> SequenceKernels();
std::span<const Kernel> ShapeKernels();
std::span<const Kernel> SignalKernels();
std::span<const Kernel> SliceKernels();
std::span<const Kernel> TextKernels();
std::span<const Kernel> TokenMixingKernels();
std::span<const Kernel> UnaryKernels();

}  // namespace assay::reference

#endif  // ASSAY_BACKENDS_REFERENCE_KERNELS_KERNELS_H_
