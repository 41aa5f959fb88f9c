#include "assay/base/options.h"

#include "assay/base/error.h"
#include "assay/base/text.h"

namespace assay {
namespace {

template <typename T>
T GetNumber(const Options& options, const std::string& key, T fallback, const char* expected) {
  if (!options.Has(key)) return fallback;
  const std::string& text = options.values.at(key);
  if (const std::optional<T> number = ParseNumber<T>(text)) return *number;
  throw InvalidInput("option ", key, " must be ", expected, ", not '", text, "'");
}

}  // namespace

std::string Options::GetString(const std::string& key, const std::string& fallback) const {
  return Has(key) ? values.at(key) : fallback;
}

int64_t Options::GetInt(const std::string& key, int64_t fallback) const {
  return GetNumber(*this, key, fallback, "an integer");
}

double Options::GetDouble(const std::string& key, double fallback) const {
  return GetNumber(*this, key, fallback, "a number");
}

}  // namespace assay
