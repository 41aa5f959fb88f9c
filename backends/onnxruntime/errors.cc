#include "assay/backends/onnxruntime/errors.h"

#include <algorithm>

#include "assay/base/text.h"

namespace assay::ort {
namespace {

// It reports most gaps under its general error codes, in these words.
constexpr const char* kGaps[] = {
    "Unsupported ",
    "unsupported ",
    "not support",
    "not currently support",
    "only support",
    "Only support",
    "not implemented",
    "Current official support for domain",
    "is not a registered function/op",
    // The attribute is of a later ONNX than its own.
    "Unrecognized attribute: ",
    "is not currently registered or supported",
    // It has no kernel for the type, and ONNX's function body does not take it either.
    "Type 'tensor(bfloat16)' of input parameter",
    "exclude_outside can be set to 1 when",
    "should have no zero point",
    // MatMulNBits has few kernels for 2 and 8 bits.
    "Only 4b quantization is supported",
    "nbits_ == 8 was false",
    "batch_size must be 1 when sequence_length > 1 and past context is given",
    "is_onesided and inverse attributes cannot be enabled at the same time",
};

// Drops each "/path/file.cc:123 void ns::Function(int) const " that its macros put before a reason.
std::string WithoutSourceLocations(std::string text) {
  for (size_t at = 0; (at = text.find("/onnxruntime/core/", at)) != std::string::npos;) {
    const size_t start = text.rfind(' ', at) + 1;
    size_t end = text.find('(', at);
    for (int depth = 0; end < text.size(); ++end) {
      depth += (text[end] == '(' || text[end] == '[') - (text[end] == ')' || text[end] == ']');
      const std::string_view rest = std::string_view(text).substr(end);
      if (depth == 0 && rest.starts_with(' ') && !rest.starts_with(" const ") &&
          !rest.starts_with(" [with "))
        break;
    }
    if (end >= text.size()) break;
    text.erase(start, end + 1 - start);
    at = start;
  }
  return text;
}

}  // namespace

Error Classify(OrtErrorCode code, const std::string& message) {
  const std::string reason = WithoutSourceLocations(OneLine(message));
  const auto mentioned = [&](const char* gap) { return reason.find(gap) != std::string::npos; };
  const bool lacks = code == ORT_NOT_IMPLEMENTED || std::ranges::any_of(kGaps, mentioned);
  return lacks ? Unsupported(reason) : BackendFailure(reason);
}

}  // namespace assay::ort
