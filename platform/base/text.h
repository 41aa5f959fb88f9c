// Parsing and quoting of users' text.
#ifndef ASSAY_BASE_TEXT_H_
#define ASSAY_BASE_TEXT_H_

#include <charconv>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace assay {

// Keeps empty pieces, except that an empty text has none.
std::vector<std::string> Split(std::string_view text, char separator);

// These convert a flag's list of paths or names. In an item, a comma is written "\,", and a
// backslash may be doubled.
std::vector<std::string> SplitList(std::string_view list);
std::string JoinList(const std::vector<std::string>& items);

// Nothing unless the whole text is a number that fits T.
template <typename T>
std::optional<T> ParseNumber(std::string_view text) {
  T number{};
  const char* end = text.data() + text.size();
  const auto [rest, error] = std::from_chars(std::to_address(text.begin()), end, number);
  if (error != std::errc() || rest != end) return std::nullopt;
  return number;
}

// "1 cell", "2 cells".
std::string Counted(int64_t count, std::string_view noun);

// With a fixed number of decimals.
std::string Fixed(double number, int decimals);

// Counts the edits of single characters that make one text of the other.
size_t EditDistance(std::string_view a, std::string_view b);

// "unknown <what> '<name>'; " and then the nearest known name or, if none is near, all of them.
std::string UnknownName(std::string_view what, std::string_view name,
                        const std::vector<std::string>& known);

// One word for a POSIX shell, quoted only if it has to be.
std::string ShellQuote(std::string_view word);

// Valid UTF-8 that is inert on a terminal and legal in XML: invalid bytes, and control characters
// other than tab and newline, are spelled \xNN.
std::string Printable(std::string_view text);

// Joins the lines of a message, and folds runs of white space.
std::string OneLine(std::string_view text);

}  // namespace assay

#endif  // ASSAY_BASE_TEXT_H_
