// The passes that bring tensors into the formats of block kernels, and back.
//
// A conversion is a node of its own, whose two ports declare the formats. Every value keeps its
// logical type. A value that is not row-major is read only by a conversion or by a block kernel,
// and never crosses the border of a subgraph.
#ifndef ASSAY_OP_FORMAT_CONVERSIONS_H_
#define ASSAY_OP_FORMAT_CONVERSIONS_H_

#include "assay/pass/pass.h"

namespace assay {

inline constexpr char kFormatConversionOp[] = "assay.device::TransData";

// Converts each input of a block kernel from ND, and each output to ND, unless it is row-major. A
// conversion from ND fills the padding with zeros.
Pass InsertFormatConversionsPass();

// Lets a kernel read another's output as it is, unless it may rely on zeros in padding that the
// other does not fill. Kernels that need the same conversion of a value share it.
Pass EliminateFormatConversionsPass();

}  // namespace assay

#endif  // ASSAY_OP_FORMAT_CONVERSIONS_H_
