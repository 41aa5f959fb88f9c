#include "assay/backends/reference/kernels/regex.h"

#include <memory>
#include <re2/re2.h>

#include "assay/base/error.h"

namespace assay::reference {

std::function<bool(const std::string&)> FullMatcher(const std::string& pattern) {
  const auto regex = std::make_shared<const RE2>(pattern, RE2::Quiet);
  // Such a pattern is valid, but needs more memory than RE2 allows by default.
  if (regex->error_code() == RE2::ErrorPatternTooLarge)
    throw Unsupported("a regular expression that is too large for RE2");
  if (!regex->ok()) throw InvalidInput("the pattern is not valid: ", regex->error());
  return [regex](const std::string& text) { return RE2::FullMatch(text, *regex); };
}

}  // namespace assay::reference
