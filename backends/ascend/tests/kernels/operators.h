// Block kernels that the tests of this folder share.
#ifndef ASSAY_BACKENDS_ASCEND_TESTS_KERNELS_OPERATORS_H_
#define ASSAY_BACKENDS_ASCEND_TESTS_KERNELS_OPERATORS_H_

#include "assay/op/op_def.h"

namespace assay {

// Adds 1 to every stored element, the padding included, in three blocks. Each logs "block N".
OpDef AddOne(InputPort input = {}, OutputPort output = {});

// Gives each element of an image the sum of its channels, in NC1HWC0. It sums the padding too, and
// writes zeros to its output's.
OpDef SumChannels();

}  // namespace assay

#endif  // ASSAY_BACKENDS_ASCEND_TESTS_KERNELS_OPERATORS_H_
