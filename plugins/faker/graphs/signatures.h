// The signatures of operators, each of which is worked out from its schema only once.
#ifndef ASSAY_FAKER_GRAPHS_SIGNATURES_H_
#define ASSAY_FAKER_GRAPHS_SIGNATURES_H_

#include <string>

#include "assay/onnx/signature.h"

namespace assay::graphs {

// Returns a node without ports, in a graph whose default domain has this opset. Recipes name an
// operator of another domain as ONNX's text syntax does: "com.microsoft.Gelu".
Node NodeOfOperator(const std::string& op, int opset);

// Returns whether it is one of the operators that only ONNX Runtime has.
bool IsContribOperator(const std::string& op);

// Returns null if there is no such operator at the opset, or ONNX has deprecated it.
const Signature* FindSignature(const std::string& op, int opset);

}  // namespace assay::graphs

#endif  // ASSAY_FAKER_GRAPHS_SIGNATURES_H_
