// The string operations that have to see characters, not bytes. Text is UTF-8.
#ifndef ASSAY_BACKENDS_REFERENCE_KERNELS_UNICODE_H_
#define ASSAY_BACKENDS_REFERENCE_KERNELS_UNICODE_H_

#include <functional>
#include <string>

namespace assay::reference {

// Character by character, in no particular language.
std::string ChangeCase(const std::string& text, bool upper);

// Whether a whole text matches a pattern in RE2's syntax. Throws Unsupported for the parts of that
// syntax that ECMAScript's lacks.
std::function<bool(const std::string&)> FullMatcher(const std::string& pattern);

}  // namespace assay::reference

#endif  // ASSAY_BACKENDS_REFERENCE_KERNELS_UNICODE_H_
