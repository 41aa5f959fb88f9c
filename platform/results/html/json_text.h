// JSON that is safe inside a <script> element, written without building a tree.
#ifndef ASSAY_RESULTS_HTML_JSON_TEXT_H_
#define ASSAY_RESULTS_HTML_JSON_TEXT_H_

#include <initializer_list>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace assay {

// Printable(), cut between characters after `longest` bytes, and without a '<'.
std::string JsonString(std::string_view text, size_t longest = std::string_view::npos);
std::string JsonStrings(const std::vector<std::string>& texts);

// These take JSON. A member whose value is empty is left out.
std::string JsonArray(const std::vector<std::string>& items);
std::string JsonObject(std::initializer_list<std::pair<std::string_view, std::string>> members);

}  // namespace assay

#endif  // ASSAY_RESULTS_HTML_JSON_TEXT_H_
