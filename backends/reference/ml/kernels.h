// The operators of the domains ai.onnx.ml and ai.onnx.preview.training.
#ifndef ASSAY_BACKENDS_REFERENCE_ML_KERNELS_H_
#define ASSAY_BACKENDS_REFERENCE_ML_KERNELS_H_

#include <span>

#include "assay/backends/reference/call.h"

namespace assay::reference {

// Each family is in the file of its name.
std::span<const Kernel> EncoderKernels();
std::span<const Kernel> FeatureKernels();
std::span<const Kernel> LinearModelKernels();
std::span<const Kernel> OptimizerKernels();
std::span<const Kernel> TreeKernels();

}  // namespace assay::reference

#endif  // ASSAY_BACKENDS_REFERENCE_ML_KERNELS_H_
