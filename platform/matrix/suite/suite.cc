#include "assay/matrix/suite/suite.h"

#include <algorithm>
#include <filesystem>
#include <utility>

#include "assay/base/text.h"
#include "assay/cases/case_layout.h"
#include "assay/cases/case_source.h"
#include "assay/ir/dtype.h"

namespace assay {
namespace {

namespace fs = std::filesystem;

AxisSpec ReadAxis(const std::string& name, const TomlValue& owner, const TomlValue* values) {
  std::vector<std::string> texts;
  for (const TomlValue& item : values ? values->Items() : std::vector<TomlValue>()) {
    if (item.kind > TomlValue::kBool)
      throw item.Mistake("a value of " + name + " must be text or a number");
    texts.push_back(item.text);
  }
  try {
    return MakeAxis(name, std::move(texts));
  } catch (const Error& error) {
    throw(values ? *values : owner).Mistake(error.what());
  }
}

// Gives each axis its whole name, since TOML reads dim.batch as a table within a table.
std::vector<TomlValue> AxesIn(const TomlValue& table) {
  if (table.kind != TomlValue::kTable) throw table.Mistake("axes must be a table");
  std::vector<TomlValue> axes;
  for (const TomlValue& item : table.items) {
    const bool whole = item.key == kBackendAxis || item.key == kLevelAxis ||
                       item.key == kDTypeAxis || item.key == kSeedAxis || item.key == kPassAxis ||
                       item.key.find('.') != std::string::npos;
    if (whole || item.kind != TomlValue::kTable || item.Find("default") || item.Find("opt_in")) {
      axes.push_back(item);
      continue;
    }
    for (const TomlValue& member : item.items)
      axes.emplace_back(member).key = item.key + "." + member.key;
  }
  return axes;
}

void ReadAxes(const TomlValue& table, Suite& suite) {
  for (const TomlValue& axis : AxesIn(table)) {
    const bool split = axis.kind == TomlValue::kTable;
    if (split) axis.RequireTableOf({"default", "opt_in"});
    suite.default_axes.push_back(ReadAxis(axis.key, axis, split ? axis.Find("default") : &axis));
    suite.opt_in_axes.push_back(ReadAxis(axis.key, axis, axis.Find("opt_in")));
    const bool needed = axis.key == kBackendAxis || axis.key == kLevelAxis;
    if (suite.default_axes.back().values.empty() && (needed || !axis.Find("opt_in")))
      throw axis.Mistake(StrCat("the axis ", axis.key, " has no default value"));
  }
}

OverrideValues ReadOverrideValues(const TomlValue& table) {
  const auto number = [&](const char* key) {
    const TomlValue* value = table.Find(key);
    return value ? std::optional(value->Number()) : std::nullopt;
  };
  return {"", number("timeout"), number("rtol"), number("atol")};
}

std::vector<std::string> ReadPaths(const TomlValue* list, const fs::path& folder) {
  std::vector<std::string> paths;
  for (const TomlValue& item : list ? list->Items() : std::vector<TomlValue>()) {
    const bool built_in = IsBuiltInSuite(item.Text());
    paths.push_back(built_in ? item.text : AbsoluteArgument(folder / item.text));
    std::error_code error;
    if (!built_in && !fs::exists(fs::status(paths.back(), error)))
      throw item.Mistake(paths.back() + ": " + error.message());
    if (item.key == "cases" && IsSuiteFile(item.text))
      throw item.Mistake("a suite cannot include another");
  }
  return paths;
}

// An empty list would select every cell, which nobody means.
std::vector<std::string> ReadPart(const TomlValue& rule, const char* key) {
  const TomlValue* part = rule.Find(key);
  if (part && part->Items().empty()) throw part->Mistake(StrCat(key, " is empty"));
  return part ? part->Texts() : std::vector<std::string>();
}

}  // namespace

Selector ReadSelector(const TomlValue& rule, std::vector<std::string> other_keys) {
  other_keys.insert(other_keys.end(), {"cells", "operator", "dtype", "axes"});
  rule.RequireTableOf(other_keys);
  Selector selector{ReadPart(rule, "cells"), ReadPart(rule, "operator"), ReadPart(rule, "dtype")};
  std::vector<std::string> dtypes;
  for (const DType dtype : AllDTypes()) dtypes.push_back(ToString(dtype));
  for (const std::string& dtype : selector.dtypes) {
    if (std::ranges::find(dtypes, dtype) == dtypes.end())
      throw rule.Get("dtype").Mistake(UnknownName("dtype", dtype, dtypes));
  }
  if (const TomlValue* axes = rule.Find("axes")) {
    for (const TomlValue& axis : AxesIn(*axes)) {
      if (selector.axes.emplace_back(ReadAxis(axis.key, axis, &axis)).values.empty())
        throw axis.Mistake(axis.key + " is empty");
    }
  }
  if (selector.cells.empty() && selector.operators.empty() && selector.dtypes.empty() &&
      selector.axes.empty()) {
    throw rule.Mistake(StrCat("this ", rule.key, " needs cells, operator, dtype or axes"));
  }
  return selector;
}

bool IsSuiteFile(const std::string& argument) { return ExtensionOf(argument) == ".toml"; }

Suite ReadSuite(const std::string& path, const std::vector<std::string>& flag_keys) {
  const std::vector<std::string> own_keys = {"cases",    "plugins", "expect", "axes", "exclude",
                                             "override", "timeout", "rtol",   "atol"};
  std::vector<std::string> keys = own_keys;
  for (const std::string& key : flag_keys) {
    if (std::ranges::count(own_keys, key) == 0) keys.push_back(key);
  }
  const TomlValue file = ReadTomlFile(path, keys);
  const fs::path folder = fs::absolute(path).parent_path();
  Suite suite{ReadPaths(file.Find("cases"), folder), ReadPaths(file.Find("plugins"), folder),
              ReadPaths(file.Find("expect"), folder)};
  suite.overrides.push_back({{}, ReadOverrideValues(file)});
  for (const TomlValue& item : file.items) {
    if (item.key == "axes") ReadAxes(item, suite);
    if (std::ranges::count(own_keys, item.key) < std::ranges::count(keys, item.key))
      suite.flags.push_back(item);
  }
  if (const TomlValue* rules = file.Find("override")) {
    for (const TomlValue& rule : rules->Items()) {
      suite.overrides.push_back({ReadSelector(rule, {"timeout", "rtol", "atol", "reason"}),
                                 ReadOverrideValues(rule), rule.where});
    }
  }
  if (const TomlValue* rules = file.Find("exclude")) {
    for (const TomlValue& rule : rules->Items())
      suite.overrides.push_back(
          {ReadSelector(rule, {"reason"}), {rule.Get("reason").Text()}, rule.where});
  }
  return suite;
}

std::vector<AxisSpec> ChooseAxes(const Suite& suite, const std::string& also) {
  std::vector<AxisSpec> axes = suite.default_axes;
  std::vector<std::string> names;
  for (const AxisSpec& axis : axes) names.push_back(axis.name);
  for (const AxisSpec& wanted : also == "all" ? suite.opt_in_axes : ParseAxes(also)) {
    const size_t index = std::ranges::find(names, wanted.name) - names.begin();
    if (index == names.size())
      throw InvalidInput(UnknownName("axis of the suite", wanted.name, names));
    const AxisSpec& offered = suite.opt_in_axes[index];
    for (const std::string& value : wanted.values.empty() ? offered.values : wanted.values) {
      // A backend is asked for by its name, and comes with its options.
      const auto entry = std::ranges::find_if(
          offered.values, [&](const std::string& own) { return own.starts_with(value + ":"); });
      const std::string& whole = entry == offered.values.end() ? value : *entry;
      if (axes[index].Has(whole)) continue;
      if (!offered.Has(whole))
        throw InvalidInput(UnknownName("opt-in value of " + wanted.name, value, offered.values));
      axes[index].values.push_back(whole);
    }
  }
  return axes;
}

}  // namespace assay
