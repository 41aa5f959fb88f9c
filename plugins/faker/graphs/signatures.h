// The signatures of ONNX's operators, each of which is worked out from its schema only once.
#ifndef ASSAY_FAKER_GRAPHS_SIGNATURES_H_
#define ASSAY_FAKER_GRAPHS_SIGNATURES_H_

#include <string>

#include "assay/onnx/signature.h"

namespace assay::graphs {

// Returns null if the default domain has no such operator at the opset, or has deprecated it.
const Signature* FindSignature(const std::string& op, int opset);

}  // namespace assay::graphs

#endif  // ASSAY_FAKER_GRAPHS_SIGNATURES_H_
