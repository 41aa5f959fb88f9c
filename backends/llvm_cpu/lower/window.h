// The geometry of a kernel that slides over the spatial axes, from a node's attributes.
#ifndef ASSAY_BACKENDS_LLVM_CPU_LOWER_WINDOW_H_
#define ASSAY_BACKENDS_LLVM_CPU_LOWER_WINDOW_H_

#include "assay/backends/llvm_cpu/lower/op.h"

namespace assay::llvm_cpu {

struct Window {
  // As in Conv and the pools.
  static Window Over(const Op& op, const Dims& input, const Dims& kernel);
  // As in ConvTranspose, which has `output` and computes `input`.
  static Window Transposed(const Op& op, const Dims& output, const Dims& kernel);

  // The sizes of the input with its pads.
  Dims Padded() const;
  // Where a tap of a window falls in the input. It may be outside.
  Index Source(const Index& window, const Index& tap) const;

  // The window whose tap falls on a position of the input, if `exists`.
  struct Covering {
    Index window;
    Expr exists;
  };
  Covering Inverse(const Index& position, const Index& tap) const;

  Dims input;
  Dims output;
  Dims kernel;
  Dims strides;
  Dims dilations;
  Dims pads_begin;
  Dims pads_end;
};

}  // namespace assay::llvm_cpu

#endif  // ASSAY_BACKENDS_LLVM_CPU_LOWER_WINDOW_H_
