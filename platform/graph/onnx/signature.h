// What a node of an operator with a schema may be given, for those who make up nodes.
#ifndef ASSAY_ONNX_SIGNATURE_H_
#define ASSAY_ONNX_SIGNATURE_H_

#include <optional>
#include <string>
#include <vector>

#include "assay/ir/graph.h"

namespace assay {

struct Signature {
  struct Input {
    std::string name;
    // Inputs that share it have one element type.
    std::string type_variable;
    // Of tensors, in rising order.
    std::vector<DType> dtypes;
    bool is_optional = false;
  };

  // The last one stands for any further inputs.
  std::vector<Input> inputs;
  // This has the name of each output that is optional, and an empty text for any other.
  std::vector<std::string> optional_outputs;
  // Each with some value of its type.
  Attributes attributes;
};

// Nothing if there is no such operator at the node's opset, or ONNX has deprecated it.
std::optional<Signature> SignatureOf(const Node& node);

}  // namespace assay

#endif  // ASSAY_ONNX_SIGNATURE_H_
