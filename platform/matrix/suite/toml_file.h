// A TOML file as a plain tree, in which each mistake is thrown with its file and line.
#ifndef ASSAY_MATRIX_SUITE_TOML_FILE_H_
#define ASSAY_MATRIX_SUITE_TOML_FILE_H_

#include <string>
#include <string_view>
#include <vector>

#include "assay/base/error.h"

namespace assay {

struct TomlValue {
  enum Kind { kText, kNumber, kBool, kList, kTable, kDateOrTime };

  Kind kind = kTable;
  // An item of a list has the list's key.
  std::string key;
  // This is the value's "file:line".
  std::string where;
  // A text, a number and a bool have this.
  std::string text;
  // A list and a table have these.
  std::vector<TomlValue> items;

  Error Mistake(std::string_view what) const { return InvalidInput(where, ": ", what); }

  // Throws unless this is a table with no other keys.
  void RequireTableOf(const std::vector<std::string>& keys) const;
  // Find() returns null if the table lacks the key, and Get() throws.
  const TomlValue* Find(std::string_view name) const;
  const TomlValue& Get(std::string_view name) const;

  // Each throws if the value is something else. A text is never empty, nor a number negative.
  const std::string& Text() const;
  double Number() const;
  bool Bool() const;
  // Returns a list's items. Any other value counts as a list of one.
  std::vector<TomlValue> Items() const;
  std::vector<std::string> Texts() const;
};

// Suites and files of known failures share this version.
inline constexpr int kTomlFormatVersion = 1;

// The file must have that `format_version`, and no other key but these.
TomlValue ReadTomlFile(const std::string& path, std::vector<std::string> keys);

// Returns a TOML string, with escapes for what is not printable.
std::string TomlQuote(std::string_view text);

}  // namespace assay

#endif  // ASSAY_MATRIX_SUITE_TOML_FILE_H_
