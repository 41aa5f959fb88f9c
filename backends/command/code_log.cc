#include "assay/backends/command/code_log.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>
#include <ctime>
#include <filesystem>
#include <fstream>

#include "assay/base/error.h"
#include "assay/base/text.h"

namespace assay::command {
namespace {

namespace fs = std::filesystem;

int64_t Nanoseconds(const timespec& time) { return time.tv_sec * 1'000'000'000 + time.tv_nsec; }

// Unlike the descriptor itself, this reaches the children of a process that closes its descriptors.
std::string PathOfDescriptor(int descriptor) {
  return StrCat("/proc/", getpid(), "/fd/", descriptor);
}

std::string BeforeUsersValue(const std::string& ours, const char* variable) {
  const char* users = std::getenv(variable);
  return users != nullptr && *users != '\0' ? StrCat(ours, ":", users) : ours;
}

// Python reads "a/__pycache__/b.cpython-311.pyc" in place of "a/b.py".
fs::path SourceOf(const fs::path& path) {
  if (path.parent_path().filename() != "__pycache__") return path;
  const std::string name = path.filename();
  return path.parent_path().parent_path() / (name.substr(0, name.find('.')) + ".py");
}

bool IsOfPythonsOwnLibrary(const std::string& path) {
  const size_t folder = path.find("/lib/python3.");
  return folder != std::string::npos && path.find("-packages/", folder) == std::string::npos;
}

}  // namespace

bool IsSystemFile(std::string_view path) {
  return path.starts_with("/usr/lib") || path.starts_with("/lib/") || path.starts_with("/lib64/") ||
         path.starts_with("/usr/bin/") || path.starts_with("/bin/");
}

std::set<std::string> MappedCode(pid_t pid) {
  std::set<std::string> paths;
  std::ifstream maps(StrCat("/proc/", pid, "/maps"));
  for (std::string line; std::getline(maps, line);) {
    const size_t path = line.find('/');
    if (path != std::string::npos && line.find(" r-xp ") < path && !IsSystemFile(line.substr(path)))
      paths.insert(line.substr(path));
  }
  return paths;
}

CodeLog::CodeLog(const std::string& library) : library_(library) {
  // The times of files come from this clock.
  timespec now{};
  clock_gettime(CLOCK_REALTIME_COARSE, &now);
  started_ = Nanoseconds(now);
  if (library.empty()) return;
  library_file_ = Descriptor(open(library.c_str(), O_RDONLY | O_CLOEXEC));
  if (library_file_.get() < 0) throw Unavailable(library, ": ", SystemErrorText());
  // LD_PRELOAD has no way to quote these.
  if (library.find_first_of(" :$") != std::string::npos)
    library_ = PathOfDescriptor(library_file_.get());
  seen_ = {library_, fs::canonical(library)};
}

void CodeLog::AddTo(Subprocess::Setup& setup) const {
  if (library_.empty()) return;
  setup.environment["LD_PRELOAD"] = BeforeUsersValue(library_, "LD_PRELOAD");
  setup.environment["ASSAY_CODE_LOG"] = PathOfDescriptor(log_.descriptor());
  // AddressSanitizer otherwise refuses to start behind another library.
  setup.environment["ASAN_OPTIONS"] = BeforeUsersValue("verify_asan_link_order=0", "ASAN_OPTIONS");
}

void CodeLog::Add(const std::string& named) {
  if (!seen_.insert(named).second) return;
  // Links stay as they are, since a new build may come by changing one.
  fs::path path;
  for (const fs::path& part : SourceOf(named)) {
    if (part != ".") path /= part;
  }
  if (path != named && !seen_.insert(path).second) return;
  std::error_code error;
  const std::string real = fs::canonical(path, error);
  struct stat status{};
  if (error || IsSystemFile(real) || IsOfPythonsOwnLibrary(real) || named.starts_with("/proc/") ||
      stat(real.c_str(), &status) != 0 || Nanoseconds(status.st_ctim) >= started_)
    return;
  files_ += StrCat(Nanoseconds(status.st_ctim), " ", path.string(), "\n");
}

const std::string& CodeLog::Read(pid_t group) {
  std::string text(log_.size() - bytes_read_, '\0');
  if (pread(log_.descriptor(), text.data(), text.size(), static_cast<off_t>(bytes_read_)) < 0)
    return files_;
  text.resize(text.rfind('\n') + 1);
  bytes_read_ += text.size();
  for (const std::string& line : Split(text, '\n')) {
    if (line.starts_with('/')) Add(line);
    if (line.starts_with('-')) seen_.insert(line.substr(1));
    if (const std::optional<pid_t> pid = ParseNumber<pid_t>(line)) processes_.insert(*pid);
  }
  // A process that is still running has not yet logged the libraries that it has opened.
  std::erase_if(processes_, [&](pid_t pid) { return getpgid(pid) != group; });
  for (const pid_t pid : processes_) {
    for (const std::string& path : MappedCode(pid)) Add(path);
  }
  return files_;
}

}  // namespace assay::command
