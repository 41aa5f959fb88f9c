#include "assay/engine/options/failure.h"

#include <algorithm>
#include <filesystem>

#include "assay/base/error.h"
#include "assay/base/folder/folder_writer.h"
#include "assay/base/random.h"
#include "assay/base/text.h"
#include "assay/matrix/axes.h"

namespace assay {
namespace {

// A name that a file system takes, and that leads nowhere else.
std::string FileName(std::string name) {
  constexpr size_t kLongest = 200;
  std::ranges::replace(name, '/', '_');
  if (name.find_first_not_of('.') == std::string::npos) return "_" + name;
  if (name.size() <= kLongest) return name;
  size_t cut = kLongest;
  while (cut > 0 && (name[cut] & 0xc0) == 0x80) --cut;  // Not inside a character.
  return StrCat(name.substr(0, cut), "_", DeriveSeed(0, name));
}

void AddOnce(std::vector<std::string>& items, const std::string& item) {
  if (std::ranges::find(items, item) == items.end()) items.push_back(item);
}

// As --axes takes them: each axis with the values that any of the cells has.
std::string AxesOf(const std::vector<CellOfCase>& cells) {
  std::vector<std::string> axes;
  for (const AxisValue& own : cells.back().cell.mode.axes) {
    std::vector<std::string> values;
    for (const CellOfCase& other : cells) {
      if (const std::string* value = ValueOn(other.cell.mode, own.axis)) AddOnce(values, *value);
    }
    axes.push_back(StrCat(own.axis, "=", StrJoin(values, ",")));
  }
  return StrJoin(axes, ":");
}

// The failed cell is the last of `cells`.
std::vector<std::string> RerunWords(const RunSettings& settings,
                                    const std::vector<CellOfCase>& cells, const Result& result,
                                    const std::vector<std::string>& more_flags) {
  const Cell& cell = result.cell;
  const bool is_test = cells.back().source.program != nullptr;
  std::vector<std::string> names;
  std::vector<std::string> cases;
  for (const CellOfCase& each : cells) {
    names.push_back(each.cell.name);
    AddOnce(cases, each.source.named_alone ? each.source.argument() : "");
  }
  const std::string filter = StrJoin(names, ":");
  if (!settings.rerun.bazel_target.empty()) {
    std::vector<std::string> words = {"bazel", "test", settings.rerun.bazel_target,
                                      "--test_filter=" + filter};
    const char* flag = is_test ? "--test_arg=--assay-" : "--test_arg=--";
    if (cells.size() > 1)
      words.insert(words.end(), {StrCat(flag, "in-order"), "--test_sharding_strategy=disabled"});
    // Bazel's --runs_per_test gives each run of a program another seed.
    if (is_test && settings.spec.seed != 0)
      words.push_back(StrCat(flag, "seed=", settings.spec.seed));
    return words;
  }
  if (std::ranges::count(cases, "") > 0) cases = settings.rerun.cases;
  std::vector<std::string> words = {settings.rerun.program, "run"};
  words.insert(words.end(), cases.begin(), cases.end());
  if (!is_test) {
    words.push_back(StrCat("--backends=", cell.mode.backend));
    words.push_back(StrCat("--opt=", cell.mode.level));
    if (!cell.mode.axes.empty()) words.push_back("--axes=" + AxesOf(cells));
  }
  words.push_back("--filter=" + filter);
  if (cells.size() > 1) words.emplace_back("--in-order");
  // Alone in its run, the cell then gets as many threads as it had.
  if (!is_test) words.push_back(StrCat("--jobs=", settings.threads));
  words.insert(words.end(), more_flags.begin(), more_flags.end());
  // The command spells out what a suite says, and so holds when the suite changes.
  const OverrideValues values = ValuesFor(settings, cell, result.facts);
  CellSpec spec = settings.spec;
  spec.timeout = values.timeout;
  spec.rtol = values.rtol;
  spec.atol = values.atol;
  for (std::string& flag : RerunFlags(spec, settings.out)) words.push_back(std::move(flag));
  return words;
}

}  // namespace

std::vector<std::string> RerunFlags(const CellSpec& spec, const std::string& out) {
  std::vector<std::string> flags;
  for (const auto& [name, text] : ChangedOptions(spec)) flags.push_back(FlagOf(name) + "=" + text);
  flags.push_back(StrCat("--out=", out, "/", kRerunFolder));
  return flags;
}

void AddRerunCommand(const RunSettings& settings, const CaseSource& source, Result& result,
                     std::span<const CellOfCase> earlier_cells,
                     const std::vector<std::string>& more_flags) {
  std::vector<CellOfCase> cells(earlier_cells.begin(), earlier_cells.end());
  cells.push_back({source, result.cell});
  std::vector<std::string> words = RerunWords(settings, cells, result, more_flags);
  for (std::string& word : words) word = ShellQuote(word);
  result.rerun = StrJoin(words, " ");
  result.message += StrCat(kRerunLabel, result.rerun);
}

void RecordFailure(const RunSettings& settings, const CaseSource& source,
                   const std::map<std::string, std::string>& attachments, Result& result,
                   std::span<const CellOfCase> earlier_cells) {
  AddRerunCommand(settings, source, result, earlier_cells);
  std::string folder = kFailuresFolder;
  for (const std::string& part : Split(result.cell.name, '/')) folder += "/" + FileName(part);
  try {
    const FolderWriter writer(settings.out);
    // Only an earlier try of this cell can have left it, since the run cleared failures/.
    std::error_code ignored;
    std::filesystem::remove_all(writer.PathOf(folder), ignored);
    const std::string prefix = folder + "/";
    writer.Write(prefix + "command.txt", result.rerun + "\n");
    for (const auto& [name, text] : attachments)
      writer.Write(prefix + FileName(Printable(name)), text);
    const std::string simulator =
        result.simulated ? StrCat("\n", result.cell.mode.backend.name,
                                  " ran on a SIMULATOR, not on hardware: ", result.device)
                         : "";
    writer.Write(prefix + "message.txt",
                 Printable(StrCat(result.status, ": ", CauseOf(result), simulator, "\n")));
    result.folder = folder;
  } catch (const Error& error) {
    result.message.insert(CauseOf(result).size(), StrCat("\nnot saved: ", error.what()));
  }
}

}  // namespace assay
