#include "assay/backends/command/code_log.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <limits>
#include <vector>

#include "assay/base/error.h"
#include "assay/base/text.h"

namespace assay::command {
namespace {

namespace fs = std::filesystem;

int64_t Nanoseconds(const timespec& time) { return time.tv_sec * 1'000'000'000 + time.tv_nsec; }

// The times of files come from this clock.
int64_t Now() noexcept {
  timespec now{};
  clock_gettime(CLOCK_REALTIME_COARSE, &now);
  return Nanoseconds(now);
}

// A file that has changed since then may be the output of any of the compiler's processes.
const int64_t kWhenPluginLoaded = Now();
constexpr size_t kWrittenFilesAtEachEnd = 8;

// No file has this time, so a result that comes with it is never taken to be current.
constexpr int64_t kSeveralVersions = std::numeric_limits<int64_t>::max();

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
  const size_t folder = path.find("/lib/python3");
  return folder != std::string::npos &&
         (IsSystemFile(path) || path.find("-packages/", folder) == std::string::npos);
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
  if (library.empty()) return;
  library_file_ = Descriptor(open(library.c_str(), O_RDONLY | O_CLOEXEC));
  if (library_file_.get() < 0) throw Unavailable(library, ": ", SystemErrorText());
  // LD_PRELOAD has no way to quote these.
  if (library.find_first_of(" :$") != std::string::npos)
    library_ = PathOfDescriptor(library_file_.get());
  left_out_ = {library_, fs::canonical(library)};
}

void CodeLog::AddTo(Subprocess::Setup& setup) const {
  if (library_.empty()) return;
  setup.environment["LD_PRELOAD"] = BeforeUsersValue(library_, "LD_PRELOAD");
  setup.environment["ASSAY_CODE_LOG"] = PathOfDescriptor(log_.descriptor());
  // AddressSanitizer otherwise refuses to start behind another library.
  setup.environment["ASAN_OPTIONS"] = BeforeUsersValue("verify_asan_link_order=0", "ASAN_OPTIONS");
}

void CodeLog::Add(const std::string& named) {
  if (left_out_.contains(named) || named.starts_with("/proc/")) return;
  // Links stay as they are, since a new build may come by changing one.
  fs::path path;
  for (const fs::path& part : SourceOf(named)) {
    if (part != ".") path /= part;
  }
  std::error_code error;
  const std::string real = fs::canonical(path, error);
  struct stat status{};
  if (error || stat(real.c_str(), &status) != 0) return;
  real_paths_.insert(real);
  if (IsOfPythonsOwnLibrary(real)) {
    left_out_.insert(named);
  } else if (IsSystemFile(real)) {
    left_out_.insert(named);
    system_names_.insert(path.filename());
    ++uses_;
  } else {
    const UsedFile now{Nanoseconds(status.st_ctim), StrCat(status.st_ino, " ", status.st_size, " ",
                                                           Nanoseconds(status.st_mtim))};
    UsedFile& file = files_.try_emplace(path, now).first->second;
    // The process may still hold the earlier version, or what it made with that.
    if (file.version != now.version) file.time = kSeveralVersions;
    file.last_use = ++uses_;
  }
}

void CodeLog::ListFiles() {
  std::vector<std::pair<int64_t, std::string>> written;
  for (const auto& [path, file] : files_) {
    if (file.time >= kWhenPluginLoaded && file.last_use > *uses_at_start_)
      written.emplace_back(file.last_use, path);
  }
  std::ranges::sort(written);
  for (size_t i = kWrittenFilesAtEachEnd; i + kWrittenFilesAtEachEnd < written.size(); ++i)
    files_.erase(written[i].second);
  list_.clear();
  for (const std::string& name : system_names_) list_ += StrCat("0 ", name, "\n");
  for (const auto& [path, file] : files_) list_ += StrCat(file.time, " ", path, "\n");
}

const std::string& CodeLog::Read(pid_t group) {
  std::string text(log_.size() - bytes_read_, '\0');
  if (pread(log_.descriptor(), text.data(), text.size(), static_cast<off_t>(bytes_read_)) < 0)
    return list_;
  const int64_t earlier_uses = uses_;
  text.resize(text.rfind('\n') + 1);
  bytes_read_ += text.size();
  for (const std::string& line : Split(text, '\n')) {
    if (line.starts_with('/')) Add(line);
    if (line.starts_with('-')) left_out_.insert(line.substr(1));
    if (const std::optional<pid_t> pid = ParseNumber<pid_t>(line)) processes_.insert(*pid);
  }
  // A running process has not yet logged a library that lacks the C library's start-up code.
  std::erase_if(processes_, [&](pid_t pid) { return getpgid(pid) != group; });
  for (const pid_t pid : processes_) {
    for (const std::string& path : MappedCode(pid)) {
      if (real_paths_.insert(path).second) Add(path);
    }
  }
  if (!uses_at_start_) uses_at_start_ = uses_;
  if (uses_ != earlier_uses) ListFiles();
  return list_;
}

}  // namespace assay::command
