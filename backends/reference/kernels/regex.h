// Regular expressions, which ONNX specifies in RE2's syntax.
#ifndef ASSAY_BACKENDS_REFERENCE_KERNELS_REGEX_H_
#define ASSAY_BACKENDS_REFERENCE_KERNELS_REGEX_H_

#include <functional>
#include <string>

namespace assay::reference {

// Returns a predicate that says whether a whole text matches the pattern. Throws InvalidInput if
// the pattern is not valid.
std::function<bool(const std::string&)> FullMatcher(const std::string& pattern);

}  // namespace assay::reference

#endif  // ASSAY_BACKENDS_REFERENCE_KERNELS_REGEX_H_
