#include "assay/backends/reference/kernels/kernels.h"

#include <unordered_map>

#include "assay/backends/reference/ml/kernels.h"

namespace assay::reference {

std::vector<const Kernel*> AllKernels() {
  std::vector<const Kernel*> kernels;
  for (const auto family :
       {AttentionKernels,   BinaryKernels,    CastKernels,          ControlKernels,
        ConvolutionKernels, EinsumKernels,    GatherKernels,        GenerateKernels,
        LossKernels,        MatrixKernels,    NormalizationKernels, PoolKernels,
        QuantizeKernels,    RandomKernels,    RecurrentKernels,     ReduceKernels,
        RegionKernels,      ResizeKernels,    SearchKernels,        SequenceKernels,
        ShapeKernels,       SignalKernels,    SliceKernels,         TextKernels,
        TokenMixingKernels, UnaryKernels,     EncoderKernels,       FeatureKernels,
        LinearModelKernels, OptimizerKernels, TreeKernels}) {
    for (const Kernel& kernel : family()) kernels.push_back(&kernel);
  }
  return kernels;
}

const Kernel* FindKernel(std::string_view op) {
  static const auto by_name = [] {
    std::unordered_map<std::string_view, const Kernel*> kernels;
    for (const Kernel* kernel : AllKernels()) kernels[kernel->op] = kernel;
    return kernels;
  }();
  const auto found = by_name.find(op);
  return found == by_name.end() ? nullptr : found->second;
}

}  // namespace assay::reference
