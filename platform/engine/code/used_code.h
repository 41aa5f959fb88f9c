// The files of code that a backend turns out to use while it compiles and runs.
//
// A backend logs them under kUsedCodeSource, in one message. Each line of that has the time of a
// file's last change (st_ctim) in nanoseconds, a space, and the file's absolute path.
//
// A result's `build` stores them after the digest of the cell. Each is a "|", a digest, a space,
// and a path. The folder of a Python package stands for all its modules.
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

// The time of each file, by its path.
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
