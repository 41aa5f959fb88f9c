// The words of a command line that no shell will see.
#ifndef ASSAY_BASE_WORDS_H_
#define ASSAY_BASE_WORDS_H_

#include <string>
#include <string_view>
#include <vector>

namespace assay {

// Splits at white space, outside single or double quotes. Nothing else is special. Throws if a
// quote is not closed.
std::vector<std::string> SplitWords(std::string_view text);

}  // namespace assay

#endif  // ASSAY_BASE_WORDS_H_
