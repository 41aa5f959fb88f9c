// Finds the words of a failure's message that another run will repeat.
#ifndef ASSAY_MATRIX_SUITE_STABLE_TEXT_H_
#define ASSAY_MATRIX_SUITE_STABLE_TEXT_H_

#include <string>
#include <string_view>
#include <vector>

namespace assay {

// The stretches of the first line that lie between its numbers, paths and quoted names. The number
// of a status, a signal or an error code stays. For a failed assertion, its text is added.
std::vector<std::string> StablePartsOfCause(std::string_view message);

}  // namespace assay

#endif  // ASSAY_MATRIX_SUITE_STABLE_TEXT_H_
