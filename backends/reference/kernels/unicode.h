// The string operations that have to see characters, not bytes. Text is UTF-8.
#ifndef ASSAY_BACKENDS_REFERENCE_KERNELS_UNICODE_H_
#define ASSAY_BACKENDS_REFERENCE_KERNELS_UNICODE_H_

#include <string>

namespace assay::reference {

// Changes the case character by character, by the rules of no particular language.
std::string ChangeCase(const std::string& text, bool upper);

}  // namespace assay::reference

#endif  // ASSAY_BACKENDS_REFERENCE_KERNELS_UNICODE_H_
