// Our own function bodies, for the operators whose body in ONNX does not compute what their
// specification says.
#ifndef ASSAY_ONNX_OWN_BODIES_H_
#define ASSAY_ONNX_OWN_BODIES_H_

#include <string>
#include <vector>

#include "assay/onnx/body_writer.h"

namespace assay {

// Writes a body, and returns every output of the operator.
using OwnBody = std::vector<std::string> (*)(BodyWriter& g);

// Null if ONNX's body is right.
OwnBody FindOwnBody(const Node& node);

std::vector<std::string> AttentionBody(BodyWriter& g);

}  // namespace assay

#endif  // ASSAY_ONNX_OWN_BODIES_H_
