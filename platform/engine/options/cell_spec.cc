#include "assay/engine/options/cell_spec.h"

#include <algorithm>
#include <cmath>
#include <concepts>

#include "assay/base/error.h"
#include "assay/base/text.h"

namespace assay {
namespace {

void Parse(const std::string& text, std::string& field) { field = text; }
void Parse(const std::string& text, NameList& field) { field = SplitList(text); }
void Parse(const std::string& text, ComponentSpec& field) { field = ParseOneComponent(text); }
void Parse(const std::string& text, Components& field) { field = ParseComponents(text); }
void Parse(const std::string& text, InputSettings& field) { field = ParseInputSettings(text); }
void Parse(const std::string& text, SizeSweep& field) { field = ParseSizeSweep(text); }
void Parse(const std::string& text, FeedRules& field) { field = ParseFeedRules(text); }

void Parse(const std::string& text, bool& field) {
  if (text != "true" && text != "false")
    throw InvalidInput("must be true or false, not '", text, "'");
  field = text == "true";
}

template <std::unsigned_integral T>
void Parse(const std::string& text, T& field) {
  const std::optional<T> number = ParseNumber<T>(text);
  if (!number) throw InvalidInput("must be a whole number, 0 or more, not '", text, "'");
  field = *number;
}

void Parse(const std::string& text, std::optional<double>& field) {
  field = ParseNumber<double>(text);
  if (!field) throw InvalidInput("must be a number, not '", text, "'");
  if (!std::isfinite(*field) || *field < 0) throw InvalidInput("must be 0 or more");
}

std::string Format(const auto& field) { return StrCat(field); }
std::string Format(bool field) { return field ? "true" : "false"; }
std::string Format(const NameList& field) { return JoinList(field); }
std::string Format(const Components& field) { return StrJoin(field, ","); }
std::string Format(const InputSettings& field) { return ToString(field); }
std::string Format(const SizeSweep& field) { return ToString(field); }
std::string Format(const FeedRules& field) { return ToString(field); }
std::string Format(const std::optional<double>& field) { return field ? StrCat(*field) : ""; }

template <typename T>
constexpr CellOption::Kind KindOf() {
  if (std::is_same_v<T, bool>) return CellOption::kSwitch;
  return std::is_integral_v<T> || std::is_same_v<T, std::optional<double>> ? CellOption::kNumber
                                                                           : CellOption::kText;
}

#define ASSAY_INTERNAL_ROW(Type, name, default_text, identity_key, help)    \
  {#name,                                                                   \
   KindOf<Type>(),                                                          \
   default_text,                                                            \
   identity_key,                                                            \
   help,                                                                    \
   [](CellSpec& spec, const std::string& text) { Parse(text, spec.name); }, \
   [](const CellSpec& spec) { return Format(spec.name); }},
constexpr CellOption kCellOptions[] = {ASSAY_CELL_OPTIONS(ASSAY_INTERNAL_ROW)};

}  // namespace

std::span<const CellOption> CellOptions() { return kCellOptions; }

CellSpec ParseCellSpec(const Options& options) {
  CellSpec spec;
  for (const CellOption& option : kCellOptions) {
    if (!options.Has(option.name) && *option.default_text == '\0') continue;
    try {
      option.set(spec, options.GetString(option.name, option.default_text));
    } catch (const Error& error) {
      throw InvalidInput(FlagOf(option.name), option.kind == CellOption::kText ? ": " : " ",
                         error.what());
    }
  }
  if (spec.checkers.empty()) throw InvalidInput("--checkers: it needs a name");
  return spec;
}

std::vector<std::pair<std::string, std::string>> ChangedOptions(const CellSpec& spec) {
  std::vector<std::pair<std::string, std::string>> changed;
  for (const CellOption& option : kCellOptions) {
    if (std::string text = option.get(spec); text != option.default_text)
      changed.emplace_back(option.name, std::move(text));
  }
  return changed;
}

std::string FlagOf(std::string name) {
  std::ranges::replace(name, '_', '-');
  return "--" + name;
}

Components ParseSomeComponents(const std::string& text) {
  if (text.empty()) throw InvalidInput("it needs a name");
  return ParseComponents(text);
}

ComponentSpec ParseOneComponent(const std::string& text) {
  const Components specs = ParseSomeComponents(text);
  if (specs.size() > 1) throw InvalidInput("it takes one name, not '", text, "'");
  return specs[0];
}

}  // namespace assay
