// How a backend's arithmetic is looser than ONNX's types say. docs/tolerances.md has the syntax.
#ifndef ASSAY_PLUGIN_ARITHMETIC_H_
#define ASSAY_PLUGIN_ARITHMETIC_H_

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "assay/plugin/backend.h"

namespace assay {

struct Arithmetic {
  // By a graph's type: the narrower one that it is computed in.
  std::map<DType, DType> computed_in;
  // What sums are kept in, if that is narrower than float32.
  DType sums_in = DType::kUndefined;
  // The factors of a matrix product or a convolution keep only this many bits after the leading
  // one. It is 0 if they keep all that they have.
  int product_bits = 0;
  // Matrix products and convolutions of float32 hold their factors and their result in this type,
  // which also has another range.
  DType products_in = DType::kUndefined;
  bool flushes_subnormals = false;
  // An infinite input or result may become the largest finite number, and NaN may become 0.
  bool saturates = false;
  // By operator: how many units in the last place its results may be off.
  std::map<std::string, double> ulps;
};

// "float32=float16 sums=float16 products=tf32 subnormals=flushed Exp=8". A '+' may stand for a
// space, and a later word wins.
Arithmetic ParseArithmetic(std::string_view text);

}  // namespace assay

#endif  // ASSAY_PLUGIN_ARITHMETIC_H_
