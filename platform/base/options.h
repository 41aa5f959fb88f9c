// Public: the key=value options of a plugin component.
#ifndef ASSAY_BASE_OPTIONS_H_
#define ASSAY_BASE_OPTIONS_H_

#include <cstdint>
#include <map>
#include <string>

namespace assay {

// The getters throw InvalidInput, naming the option, if its text is not of their type.
struct Options {
  std::map<std::string, std::string> values;

  bool Has(const std::string& key) const { return values.contains(key); }
  std::string GetString(const std::string& key, const std::string& fallback) const;
  int64_t GetInt(const std::string& key, int64_t fallback) const;
  double GetDouble(const std::string& key, double fallback) const;
};

}  // namespace assay

#endif  // ASSAY_BASE_OPTIONS_H_
