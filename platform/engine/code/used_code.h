// The files of code that a backend turns out to use while it compiles and runs.
//
// A backend logs them in one message under kUsedCodeSource. Each line has a number, a space and a
// file. For an absolute path, the number is the file's st_ctim in nanoseconds, or a time that no
// file has if the backend saw several versions. A library of the system has 0 and its bare name.
//
// A result's `build` stores them after the cell's digest, each behind a "|". An entry is a bare
// name, or else a digest, a space and a path. A file that is cached, or was written during the run,
// has a tab for the space, and may differ between shards. A Python package's folder stands for all
// its modules. A "?" before the entries means that a file changed after its use, so the result is
// never current. Builds::OfCell() makes this form.
#ifndef ASSAY_ENGINE_CODE_USED_CODE_H_
#define ASSAY_ENGINE_CODE_USED_CODE_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace assay {

inline constexpr std::string_view kUsedCodeSource = "used code";
inline constexpr char kUsedCodeSeparator = '|';

// Returns the time of each file in a backend's message.
std::map<std::string, int64_t> ParseUsedCode(const std::string& message);

// Stores used files, and compares stored ones with what is there now. It reads each file once.
class UsedCodeDigests {
 public:
  std::string Store(const std::map<std::string, int64_t>& files);
  bool AreCurrent(const std::string& build);

 private:
  const std::string& DigestOf(const std::string& path);

  std::map<std::string, std::string> digests_;
};

// Finds results that came from different contents of one file.
class UsedCodeComparison {
 public:
  // Returns the path of a file that an earlier call had with other contents, or nothing.
  std::optional<std::string> FindConflict(const std::string& build);

 private:
  std::map<std::string, std::string> digests_;
};

}  // namespace assay

#endif  // ASSAY_ENGINE_CODE_USED_CODE_H_
