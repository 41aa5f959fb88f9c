#include "assay/matrix/filter.h"

#include <algorithm>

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

bool AnyMatches(std::string_view patterns, std::string_view name) {
  for (size_t start = 0; start < patterns.size();) {
    const size_t end = std::min(patterns.find(':', start), patterns.size());
    if (Matches(patterns.substr(start, end - start), name)) return true;
    start = end + 1;
  }
  return false;
}

}  // namespace

bool FilterAccepts(std::string_view filter, std::string_view name) {
  const size_t dash = filter.find('-');
  const std::string_view positive = filter.substr(0, dash);
  return (positive.empty() || AnyMatches(positive, name)) &&
         (dash == std::string_view::npos || !AnyMatches(filter.substr(dash + 1), name));
}

}  // namespace assay
