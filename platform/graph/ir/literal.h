// Numbers as source text.
#ifndef ASSAY_IR_LITERAL_H_
#define ASSAY_IR_LITERAL_H_

#include <cstdint>
#include <string>

#include "assay/ir/tensor.h"

namespace assay {

// An element of a float tensor, which C++ and ONNX's text syntax both read as a float, and as the
// same one. What is not finite is "nan", "inf" or "-inf".
std::string FloatLiteral(const Tensor& tensor, int64_t index);

}  // namespace assay

#endif  // ASSAY_IR_LITERAL_H_
