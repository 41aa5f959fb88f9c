// Tells which messages have the same cause.
#ifndef ASSAY_HTML_CAUSE_H_
#define ASSAY_HTML_CAUSE_H_

#include <string>
#include <string_view>

namespace assay {

// The first line, less what varies from case to case: which output, numbers, shapes, quoted names
// and the folders of paths.
std::string GeneralCause(std::string_view message);

}  // namespace assay

#endif  // ASSAY_HTML_CAUSE_H_
