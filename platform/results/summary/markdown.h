// Puts any text into Markdown so that it stays text.
#ifndef ASSAY_RESULTS_SUMMARY_MARKDOWN_H_
#define ASSAY_RESULTS_SUMMARY_MARKDOWN_H_

#include <string>
#include <string_view>

namespace assay {

std::string CodeSpan(std::string_view text);
// It ends with an empty line.
std::string CodeBlock(std::string_view text);

}  // namespace assay

#endif  // ASSAY_RESULTS_SUMMARY_MARKDOWN_H_
