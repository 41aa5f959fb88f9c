// Shortens messages, and tells which have the same cause.
#ifndef ASSAY_RESULTS_CAUSE_CAUSE_H_
#define ASSAY_RESULTS_CAUSE_CAUSE_H_

#include <string>
#include <string_view>

#include "assay/matrix/result.h"

namespace assay {

// Returns the first line without what varies from case to case: the output, numbers, shapes, quoted
// names and the folders of paths.
std::string GeneralCause(std::string_view message);

// Cuts a text that exceeds `longest` bytes between two characters, and marks the cut.
std::string Shortened(std::string_view text, size_t longest);

// Returns the reason of a result's rule. The result is empty if the reason only repeats the
// message, since it may then have the numbers of the run that the rule was written from.
std::string OwnReason(const Result& result);

}  // namespace assay

#endif  // ASSAY_RESULTS_CAUSE_CAUSE_H_
