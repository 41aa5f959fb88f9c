#include "assay/matrix/filter.h"

#include <algorithm>

#include "assay/base/text.h"

namespace assay {
namespace {

bool Matches(std::string_view pattern, std::string_view name) {
  // Only the latest star ever needs to take more, so there is no deeper backtracking.
  size_t after_star = std::string_view::npos;
  size_t star_took_until = 0;
  size_t p = 0;
  for (size_t n = 0; n < name.size();) {
    if (p < pattern.size() && pattern[p] == '*') {
      after_star = ++p;
      star_took_until = n;
    } else if (p < pattern.size() && (pattern[p] == '?' || pattern[p] == name[n])) {
      ++p;
      ++n;
    } else if (after_star != std::string_view::npos) {
      p = after_star;
      n = ++star_took_until;
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('*', p) == std::string_view::npos;
}

}  // namespace

Filter::Filter(std::string_view text) {
  const size_t dash = text.find('-');
  positive_ = Split(text.substr(0, dash), ':');
  if (dash != std::string_view::npos) negative_ = Split(text.substr(dash + 1), ':');
}

bool Filter::Accepts(std::string_view name) const {
  const auto matches = [&](const std::string& pattern) { return Matches(pattern, name); };
  return (positive_.empty() || std::ranges::any_of(positive_, matches)) &&
         std::ranges::none_of(negative_, matches);
}

}  // namespace assay
