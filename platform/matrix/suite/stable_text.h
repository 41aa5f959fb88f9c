// Finds the words of a failure's message that another run will repeat.
#ifndef ASSAY_MATRIX_SUITE_STABLE_TEXT_H_
#define ASSAY_MATRIX_SUITE_STABLE_TEXT_H_

#include <string>
#include <string_view>
#include <vector>

namespace assay {

// Returns the stretches of the first line that lie between its numbers and paths. The number of a
// status, a signal or an error code stays, and a stretch that ends the line ends with a newline.
// The text of a failed assertion is added, and so is the statement where a Python traceback ends.
std::vector<std::string> StablePartsOfCause(std::string_view message);

}  // namespace assay

#endif  // ASSAY_MATRIX_SUITE_STABLE_TEXT_H_
