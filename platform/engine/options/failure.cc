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
                                    const std::vector<CellOfCase>& cells, const Result& result) {
  const Cell& cell = result.cell;
  std::vector<std::string> names;
  std::vector<std::string> cases;
  for (const CellOfCase& each : cells) {
    names.push_back(each.cell.name);
    AddOnce(cases, each.source.named_alone ? each.source.argument() : "");
  }
  const std::string filter = StrJoin(names, ":");
  if (!settings.rerun_target.empty()) {
    std::vector<std::string> words = {"bazel", "test", settings.rerun_target,
                                      "--test_filter=" + filter};
    if (cells.size() > 1)
      words.insert(words.end(), {"--test_arg=--in-order", "--test_sharding_strategy=disabled"});
    return words;
  }
  if (std::ranges::count(cases, "") > 0) cases = settings.rerun_cases;
  std::vector<std::string> words = {settings.rerun_program, "run"};
  words.insert(words.end(), cases.begin(), cases.end());
  words.push_back(StrCat("--backends=", cell.mode.backend));
  words.push_back(StrCat("--opt=", cell.mode.level));
  if (!cell.mode.axes.empty()) words.push_back("--axes=" + AxesOf(cells));
  words.push_back("--filter=" + filter);
  if (cells.size() > 1) words.emplace_back("--in-order");
  // Alone in its run, the cell then gets as many threads as it had.
  words.push_back(StrCat("--jobs=", settings.threads));
  const OverrideValues overridden = OverridesFor(cell, result.facts, settings.overrides);
  if (overridden.timeout) words.push_back(StrCat("--timeout=", *overridden.timeout));
  if (overridden.rtol) words.push_back(StrCat("--rtol=", *overridden.rtol));
  if (overridden.atol) words.push_back(StrCat("--atol=", *overridden.atol));
  words.insert(words.end(), settings.rerun_flags.begin(), settings.rerun_flags.end());
  return words;
}

}  // namespace

void AddRerunCommand(const RunSettings& settings, const CaseSource& source, Result& result,
                     std::span<const CellOfCase> earlier_cells) {
  std::vector<CellOfCase> cells(earlier_cells.begin(), earlier_cells.end());
  cells.push_back({source, result.cell});
  std::vector<std::string> words = RerunWords(settings, cells, result);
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
