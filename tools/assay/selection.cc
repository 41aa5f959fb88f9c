#include "assay/tools/assay/selection.h"

#include <gflags/gflags.h>

#include <algorithm>
#include <filesystem>
#include <set>
#include <utility>

#include "assay/base/subprocess.h"
#include "assay/base/text.h"
#include "assay/tools/assay/command_line.h"

DEFINE_string(backends, "llvm_cpu",
              "A,B|The backends to test, each as NAME or NAME:key=value:key=value. `assay plugins` "
              "lists them.");
DEFINE_string(opt, "0,3", "N,N|Optimisation levels. A backend without levels has the one cell O0.");
DEFINE_string(filter, "",
              "PATTERN|The cells to keep, in GoogleTest's syntax: 'test_conv*:*gemm*-*_O3'.");
DEFINE_string(shard, "0/1", "I/N|Keeps shard I of N, counting from 0.");
DEFINE_string(plugins, "", "A.so,B.so|Plugin libraries to load beside the built-in ones.");

namespace assay {
namespace {

std::set<int> ParseLevels(const std::string& text) {
  std::set<int> levels;
  for (const std::string& item : Split(text, ',')) {
    const int level =
        ParseNumber<int>(std::string_view(item).substr(item.starts_with('O') ? 1 : 0)).value_or(-1);
    if (level < 0) throw InvalidInput("'", item, "' is not a level; write numbers, such as 0,3");
    levels.insert(level);
  }
  if (levels.empty()) throw InvalidInput("it names no level");
  return levels;
}

std::set<int> LevelsOf(const CatalogEntry& backend, const std::set<int>& wanted) {
  const std::vector<int>& has = backend.levels;
  if (has.empty()) return {0};
  for (const int level : wanted) {
    if (std::ranges::find(has, level) != has.end()) continue;
    if (!WasGiven("opt")) return {has.front(), has.back()};
    throw InvalidInput("--opt: backend ", backend.listing.info.name, " has no level ", level,
                       "; it has ", StrJoin(has, ", "));
  }
  return wanted;
}

}  // namespace

std::vector<std::string> SelectionFlags() {
  return {"backends", "opt", "filter", "shard", "plugins"};
}

std::vector<ComponentSpec> ParseSomeComponents(const std::string& text) {
  if (text.empty()) throw InvalidInput("it needs a name");
  return ParseComponents(text);
}

RunSettings PluginSettings() {
  RunSettings settings{
      .plugin_folders = {std::filesystem::path(ExecutablePath()).replace_filename("plugins")}};
  for (const std::string& library : Split(FLAGS_plugins, ',')) {
    settings.plugins.push_back(ParseFlag("plugins", library, AbsoluteArgument));
  }
  return settings;
}

std::vector<CaseSource> SelectCases(const Invocation& invocation) {
  if (invocation.operands.empty())
    throw InvalidInput("name a case, such as onnx:node or a model's path");
  return FindCases(invocation.operands);
}

Selection SelectCells(std::vector<CaseSource> cases, Scheduler& scheduler) {
  const std::vector<ComponentSpec> backends =
      ParseFlag("backends", FLAGS_backends, ParseSomeComponents);
  const std::set<int> levels = ParseFlag("opt", FLAGS_opt, ParseLevels);
  const Shard shard = ParseFlag("shard", FLAGS_shard, ParseShard);
  Catalog catalog = scheduler.Describe({.backends = backends});

  std::vector<Mode> modes;
  for (const ComponentSpec& backend : backends) {
    const auto entry = std::ranges::find_if(catalog, [&](const CatalogEntry& candidate) {
      return candidate.listing.kind == Kind::kBackend &&
             candidate.listing.info.name == backend.name;
    });
    for (const int level : LevelsOf(*entry, levels)) modes.push_back({backend, level});
  }
  const std::string example = cases.empty() ? "" : CellName(cases.front().name, modes.front());
  Matrix matrix(std::move(cases), std::move(modes), Filter(FLAGS_filter), shard);
  if (example.empty()) throw InvalidInput("there is no case to run");
  if (matrix.in_all_shards().cells == 0) {
    throw InvalidInput("--filter: '", FLAGS_filter,
                       "' selects no cell; a pattern must match a whole name, such as ", example);
  }
  return {std::move(catalog), shard, std::move(matrix)};
}

}  // namespace assay
