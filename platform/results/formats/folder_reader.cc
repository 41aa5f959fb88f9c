#include "assay/results/formats/folder_reader.h"

#include <filesystem>
#include <fstream>

#include "assay/base/error.h"
#include "assay/base/files.h"
#include "assay/cases/user_files.h"
#include "assay/engine/options/failure.h"

namespace assay {

bool IsFailureFolder(const std::string& folder) {
  return folder.starts_with(StrCat(kFailuresFolder, "/")) &&
         folder.find('\0') == std::string::npos && (folder + "/").find("/../") == std::string::npos;
}

bool IsOutputFolder(const std::string& folder) {
  const std::string path = StrCat(folder, "/", kRunFile);
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return false;
  const std::string text = ReadFile(path);
  return InContext(path, [&] { return FormatVersionOf(text).has_value(); });
}

RunRecord ReadRun(const std::string& folder) {
  std::error_code error;
  if (!std::filesystem::exists(std::filesystem::status(folder, error)))
    throw InvalidInput(folder, ": ", error.message());
  if (!IsOutputFolder(folder)) throw InvalidInput(folder, " is not an Assay output folder");
  const std::string path = StrCat(folder, "/", kRunFile);
  const std::string text = ReadFile(path);
  return InContext(path, [&] { return RunFromJson(text); });
}

void ReadResults(const std::string& folder, const std::function<void(const Result&)>& visit) {
  const std::string path = StrCat(folder, "/", kResultsFile);
  std::error_code error;
  // A run can be killed between writing its two files.
  if (!std::filesystem::exists(path, error) && !error && IsOutputFolder(folder)) return;
  std::ifstream file(path);
  if (!file) throw InvalidInput(path, ": ", SystemErrorText());
  std::string line;
  for (int64_t number = 1; std::getline(file, line) && !file.eof(); ++number) {
    Result result;
    try {
      result = ResultFromJson(line);
    } catch (const Error& failure) {
      throw failure.In(path, ":", number);
    }
    visit(result);
  }
  if (file.bad()) throw Unavailable("cannot read ", path, ": ", SystemErrorText());
}

Timings ReadTimings(const std::vector<std::string>& paths) {
  Timings timings;
  std::map<std::string, int64_t> counts;
  const auto add = [&](const std::string& name, double seconds) {
    timings[name] += seconds;
    ++counts[name];
  };
  for (const std::string& path : paths) {
    std::error_code ignored;
    if (std::filesystem::is_directory(path, ignored)) {
      ReadRun(path);
      ReadResults(path, [&](const Result& result) { add(result.case_name, result.seconds); });
      continue;
    }
    const std::string text = ReadTextFile(path);
    for (const auto& [name, seconds] : InContext(path, [&] { return TimingsFromJson(text); }))
      add(name, seconds);
  }
  // Times are rounded as in a file, so that a folder and its file give the same shards.
  for (auto& [name, seconds] : timings)
    seconds = StoredSeconds(seconds / static_cast<double>(counts[name]));
  return timings;
}

}  // namespace assay
