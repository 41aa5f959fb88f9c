// Finds the files of code that a compiler's process, and all that it starts, have really used.
#ifndef ASSAY_BACKENDS_COMMAND_CODE_LOG_H_
#define ASSAY_BACKENDS_COMMAND_CODE_LOG_H_

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "assay/base/subprocess.h"

namespace assay::command {

// It is in a folder of its own, so that nothing takes it for a plugin.
inline constexpr char kPreloadLibrary[] = "command/command_preload.so";

// The system's own files differ between machines that run the same build.
bool IsSystemFile(std::string_view path);

// The programs and libraries that a process has in its memory, except the system's.
std::set<std::string> MappedCode(pid_t pid);

// Each line of the log is a process's number, a path, or "-" and a path to leave out.
class CodeLog {
 public:
  // `library` is the path of the library that writes the log. Without one, the log stays empty.
  explicit CodeLog(const std::string& library);

  // Makes the process load the library.
  void AddTo(Subprocess::Setup& setup) const;

  // Returns all files so far, in the form of assay/engine/code/used_code.h. A file of the system
  // has only its name, and the time 0. A compiler may write a kernel for each model, so of the
  // files that it has written and used since the first call, only the first and the last few are
  // listed.
  const std::string& Read(pid_t group);

 private:
  struct UsedFile {
    // When the file last changed before it was used, or kSeveralVersions.
    int64_t time;
    // The inode, size and time of modification, which chmod leaves as they are.
    std::string version;
    // It is greater for a file that was used later.
    int64_t last_use;
  };

  void Add(const std::string& named);
  void ListFiles();

  std::string library_;
  Descriptor library_file_;
  Capture log_;
  size_t bytes_read_ = 0;
  std::set<pid_t> processes_;
  std::set<std::string> left_out_;
  // These are the paths of all files so far, with links resolved.
  std::set<std::string> real_paths_;
  std::set<std::string> system_names_;
  std::map<std::string, UsedFile> files_;
  int64_t uses_ = 0;
  std::optional<int64_t> uses_at_start_;
  std::string list_;
};

}  // namespace assay::command

#endif  // ASSAY_BACKENDS_COMMAND_CODE_LOG_H_
