// Finds the files of code that a compiler's process, and all that it starts, have really used.
#ifndef ASSAY_BACKENDS_COMMAND_CODE_LOG_H_
#define ASSAY_BACKENDS_COMMAND_CODE_LOG_H_

#include <cstdint>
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

  // Returns all files so far, in the form of assay/run/used_code.h. A file that was written since
  // this object was made is the compiler's output, and is left out.
  const std::string& Read(pid_t group);

 private:
  void Add(const std::string& named);

  std::string library_;
  Descriptor library_file_;
  Capture log_;
  size_t bytes_read_ = 0;
  int64_t started_;
  std::set<pid_t> processes_;
  std::set<std::string> seen_;
  std::string files_;
};

}  // namespace assay::command

#endif  // ASSAY_BACKENDS_COMMAND_CODE_LOG_H_
