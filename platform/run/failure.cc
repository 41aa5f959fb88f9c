#include "assay/run/failure.h"

#include <algorithm>
#include <filesystem>

#include "assay/base/error.h"
#include "assay/base/files.h"
#include "assay/base/random.h"
#include "assay/base/text.h"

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

std::vector<std::string> RerunWords(const RunSettings& settings, const CaseSource& source,
                                    const Result& result) {
  const Cell& cell = result.cell;
  if (!settings.rerun_target.empty())
    return {"bazel", "test", settings.rerun_target, "--test_filter=" + cell.name};
  std::vector<std::string> words = {settings.rerun_program, "run"};
  if (source.named_alone) {
    words.push_back(source.argument());
  } else {
    words.insert(words.end(), settings.rerun_cases.begin(), settings.rerun_cases.end());
  }
  words.push_back(StrCat("--backends=", cell.mode.backend));
  words.push_back(StrCat("--opt=", cell.mode.level));
  std::vector<std::string> axes;
  for (const auto& [axis, value] : cell.mode.axes) axes.push_back(StrCat(axis, "=", value));
  if (!axes.empty()) words.push_back("--axes=" + StrJoin(axes, ":"));
  words.push_back("--filter=" + cell.name);
  // Alone in its run, the cell then gets as many threads as it had.
  words.push_back(StrCat("--jobs=", settings.threads));
  const Treatment treatment = TreatmentOf(cell, result.facts, settings.overrides);
  if (treatment.timeout) words.push_back(StrCat("--timeout=", *treatment.timeout));
  if (treatment.rtol) words.push_back(StrCat("--rtol=", *treatment.rtol));
  if (treatment.atol) words.push_back(StrCat("--atol=", *treatment.atol));
  words.insert(words.end(), settings.rerun_flags.begin(), settings.rerun_flags.end());
  return words;
}

}  // namespace

void AddRerunCommand(const RunSettings& settings, const CaseSource& source, Result& result) {
  std::vector<std::string> words = RerunWords(settings, source, result);
  for (std::string& word : words) word = ShellQuote(word);
  result.rerun = StrJoin(words, " ");
  result.message += StrCat(kRerunLabel, result.rerun);
}

void RecordFailure(const RunSettings& settings, const CaseSource& source,
                   const std::map<std::string, std::string>& attachments, Result& result) {
  AddRerunCommand(settings, source, result);
  std::string folder = kFailuresFolder;
  for (const std::string& part : Split(result.cell.name, '/')) folder += "/" + FileName(part);
  try {
    const std::string path = StrCat(settings.out, "/", folder, "/");
    std::error_code ignored;
    std::filesystem::remove_all(path, ignored);
    // First, since a later run knows by it that the folder is ours.
    WriteFile(path + "command.txt", result.rerun + "\n");
    for (const auto& [name, text] : attachments) WriteFile(path + FileName(Printable(name)), text);
    const std::string simulator =
        result.simulated ? StrCat("\n", result.cell.mode.backend.name,
                                  " ran on a SIMULATOR, not on hardware: ", result.device)
                         : "";
    WriteFile(path + "message.txt",
              Printable(StrCat(result.status, ": ", CauseOf(result), simulator, "\n")));
    result.folder = folder;
  } catch (const Error& error) {
    result.message.insert(CauseOf(result).size(), StrCat("\nnot saved: ", error.what()));
  }
}

}  // namespace assay
