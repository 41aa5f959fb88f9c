#include "assay/backends/onnxruntime/errors.h"

#include <algorithm>

#include "assay/base/text.h"

namespace assay::ort {
namespace {

// It reports these gaps under its general error codes.
constexpr const char* kGaps[] = {
    "Unsupported model IR version",
    "Current official support for domain",
    "is not a registered function/op",
    "is not currently registered or supported",
};

}  // namespace

Error Classify(OrtErrorCode code, const std::string& message) {
  const auto mentioned = [&](const char* gap) { return message.find(gap) != std::string::npos; };
  if (code == ORT_NOT_IMPLEMENTED || std::ranges::any_of(kGaps, mentioned))
    return Unsupported(OneLine(message));
  return BackendFailure(OneLine(message));
}

}  // namespace assay::ort
