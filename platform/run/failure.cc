#include "assay/run/failure.h"

#include <algorithm>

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

}  // namespace

std::string RerunCommand(const RunSettings& settings, const CaseSource& source, const Cell& cell) {
  std::vector<std::string> words = {settings.rerun_program, "run"};
  if (source.argument.empty()) {
    words.insert(words.end(), settings.rerun_cases.begin(), settings.rerun_cases.end());
  } else {
    words.push_back(source.argument);
  }
  words.push_back(StrCat("--backends=", cell.mode.backend));
  words.push_back(StrCat("--opt=", cell.mode.level));
  words.push_back("--filter=" + cell.name);
  words.insert(words.end(), settings.rerun_flags.begin(), settings.rerun_flags.end());
  for (std::string& word : words) word = ShellQuote(word);
  return StrJoin(words, " ");
}

void RecordFailure(const RunSettings& settings, const CaseSource& source,
                   const std::map<std::string, std::string>& attachments, Result& result) {
  const std::string command = RerunCommand(settings, source, result.cell);
  std::string folder = kFailuresFolder;
  for (const std::string& part : Split(result.cell.name, '/')) folder += "/" + FileName(part);
  try {
    const std::string path = StrCat(settings.out, "/", folder, "/");
    for (const auto& [name, text] : attachments) WriteFile(path + FileName(Printable(name)), text);
    WriteFile(path + "message.txt", StrCat(result.status, ": ", Printable(result.message), "\n"));
    WriteFile(path + "command.txt", command + "\n");
    result.folder = folder;
  } catch (const Error& error) {
    result.message += StrCat("\nnot saved: ", error.what());
  }
  result.message += StrCat(kRerunLabel, command);
  result.rerun = command;
}

}  // namespace assay
