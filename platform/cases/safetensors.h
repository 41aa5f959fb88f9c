// Hugging Face's .safetensors format: the size of a header, that header in JSON, and raw tensors.
#ifndef ASSAY_CASES_SAFETENSORS_H_
#define ASSAY_CASES_SAFETENSORS_H_

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "assay/ir/tensor.h"

namespace assay {

// Reads only the header. The names are sorted.
std::vector<std::string> SafetensorsNames(std::string_view bytes);

// The tensors are sorted by name too. Throws for an element type that ONNX lacks.
std::vector<std::pair<std::string, Tensor>> ParseSafetensors(std::string_view bytes);

}  // namespace assay

#endif  // ASSAY_CASES_SAFETENSORS_H_
