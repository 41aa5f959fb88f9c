#include "assay/report/folder_reader.h"

#include <filesystem>
#include <fstream>

#include "assay/base/error.h"
#include "assay/base/files.h"
#include "assay/run/failure.h"

namespace assay {

bool IsFailureFolder(const std::string& folder) {
  return folder.starts_with(StrCat(kFailuresFolder, "/")) &&
         folder.find('\0') == std::string::npos && (folder + "/").find("/../") == std::string::npos;
}

bool IsOutputFolder(const std::string& folder) {
  const std::string path = StrCat(folder, "/", kRunFile);
  std::error_code ignored;
  return std::filesystem::is_regular_file(path, ignored) && FormatVersionOf(ReadFile(path));
}

RunRecord ReadRun(const std::string& folder) {
  std::error_code error;
  if (!std::filesystem::exists(std::filesystem::status(folder, error)))
    throw InvalidInput(folder, ": ", error.message());
  if (!IsOutputFolder(folder)) throw InvalidInput(folder, " is not an Assay output folder");
  const std::string path = StrCat(folder, "/", kRunFile);
  const std::string text = ReadFile(path);
  try {
    return RunFromJson(text);
  } catch (const Error& failure) {
    throw failure.In(path);
  }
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

}  // namespace assay
