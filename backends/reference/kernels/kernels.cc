#include "assay/backends/reference/kernels/kernels.h"

namespace assay::reference {

const Kernel* FindKernel(std::string_view op) {
  for (const auto family :
       {AttentionKernels,     BinaryKernels, CastKernels,     ControlKernels, ConvolutionKernels,
        EinsumKernels,        GatherKernels, GenerateKernels, LossKernels,    MatrixKernels,
        NormalizationKernels, PoolKernels,   QuantizeKernels, RandomKernels,  RecurrentKernels,
        ReduceKernels,        RegionKernels, ResizeKernels,   SearchKernels,  SequenceKernels,
        ShapeKernels,         SignalKernels, SliceKernels,    TextKernels,    TokenMixingKernels,
        UnaryKernels}) {
    for (const Kernel& kernel : family()) {
      if (kernel.op == op) return &kernel;
    }
  }
  return nullptr;
}

}  // namespace assay::reference
