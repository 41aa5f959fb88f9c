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
  // "file:line".
  std::string where;
  // Of a text, a number or a bool.
  std::string text;
  // Of a list or a table.
  std::vector<TomlValue> items;

  Error Mistake(std::string_view what) const { return InvalidInput(where, ": ", what); }

  // Throws unless this is a table with no other keys.
  void RequireTableOf(const std::vector<std::string>& keys) const;
  // Null if the table lacks it.
  const TomlValue* Find(std::string_view name) const;
  const TomlValue& Get(std::string_view name) const;

  // Each throws if the value is something else. A text is never empty, nor a number negative.
  const std::string& Text() const;
  double Number() const;
  bool Bool() const;
  // A list's items, or else just this.
  std::vector<TomlValue> Items() const;
  std::vector<std::string> Texts() const;
};

// Of suites and of known failures.
inline constexpr int kTomlFormatVersion = 1;

// The file must have that `format_version`, and no other key but these.
TomlValue ReadTomlFile(const std::string& path, std::vector<std::string> keys);

// As a TOML string, with what is not printable spelled out.
std::string TomlQuote(std::string_view text);

}  // namespace assay

#endif  // ASSAY_MATRIX_SUITE_TOML_FILE_H_
