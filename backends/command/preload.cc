// The library that LD_PRELOAD puts into a compiler's process and into all that it starts. It fills
// new memory, and appends to the log that CodeLog reads. It may need nothing but the C library.
#include <dlfcn.h>
#include <link.h>
#include <linux/fcntl.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <cstdarg>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "assay/base/process/heap_poison.h"

namespace {

void Append(const char* first, const char* second = "", const char* third = "") {
  const char* log = std::getenv("ASSAY_CODE_LOG");
  if (log == nullptr) return;
  char line[PATH_MAX];
  const int size = std::snprintf(line, sizeof(line), "%s%s%s\n", first, second, third);
  if (size >= PATH_MAX) return;
  const auto file = syscall(SYS_openat, AT_FDCWD, log, O_WRONLY | O_APPEND | O_CLOEXEC);
  if (file < 0) return;
  syscall(SYS_write, file, line, size);
  syscall(SYS_close, file);
}

void AppendPath(const char* path) {
  if (path == nullptr || path[0] == '\0') return;
  char folder[PATH_MAX];
  if (path[0] == '/') {
    Append(path);
  } else if (getcwd(folder, sizeof(folder)) != nullptr) {
    Append(folder, "/", path);
  }
}

void AppendIfScript(const char* path) {
  const char* end = std::strrchr(path, '.');
  if (end == nullptr) return;
  const int error = errno;
  if (std::strcmp(end, ".py") == 0 || std::strcmp(end, ".pyc") == 0 || std::strcmp(end, ".sh") == 0)
    AppendPath(path);
  errno = error;
}

// Other libraries are initialised before this one, and some of them before the C library.
bool started = false;
// The loader's lock guards this number.
uint64_t loads_logged = 0;

// The loader puts each new library at the end of its list. `info` is the first of that list.
int AppendEndOfList(dl_phdr_info* info, size_t, void*) {
  int64_t known = -static_cast<int64_t>(info->dlpi_adds - loads_logged);
  loads_logged = info->dlpi_adds;
  dl_iterate_phdr(
      [](dl_phdr_info*, size_t, void* count) {
        ++*static_cast<int64_t*>(count);
        return 0;
      },
      &known);
  dl_iterate_phdr(
      [](dl_phdr_info* each, size_t, void* to_skip) {
        if (--*static_cast<int64_t*>(to_skip) < 0) AppendPath(each->dlpi_name);
        return 0;
      },
      &known);
  return 1;
}

[[gnu::destructor]] void AppendNewLibraries() {
  const int error = errno;
  if (started) dl_iterate_phdr(AppendEndOfList, nullptr);
  errno = error;
}

[[gnu::constructor]] void Start() {
  const int error = errno;
  assay::PoisonNewMemory();
  char number[16];
  std::snprintf(number, sizeof(number), "%d", getpid());
  Append(number);
  // For a script, this is the script and not its interpreter.
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the kernel gives the address as a number.
  AppendPath(reinterpret_cast<const char*>(getauxval(AT_EXECFN)));
  started = true;
  AppendNewLibraries();
  errno = error;
}

template <typename Function>
Function* Next(Function*& found, const char* name) {
  if (found == nullptr) found = reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
  return found;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
extern "C" {

// The C library's start-up code in each library calls this profiler's hook, if it exists. So a
// library is logged as it loads, even in a forked process that is later killed. A wrapper of
// dlopen() would change whose RUNPATH is searched, and LD_AUDIT leaves too little room for the
// thread-local variables of some programs.
// NOLINTNEXTLINE(bugprone-reserved-identifier): the C library chose the name.
void __gmon_start__() { AppendNewLibraries(); }

// A library that was linked without that start-up code is logged before it goes.
int dlclose(void* library) noexcept {
  static int (*next)(void*) = nullptr;
  AppendNewLibraries();
  return Next(next, "dlclose")(library);
}

// Python and the shells read their scripts with the following functions.
int open64(const char* path, int flags, ...) {
  static int (*next)(const char*, int, ...) = nullptr;
  va_list rest;
  va_start(rest, flags);
  const bool creates = (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE;
  const mode_t mode = creates ? va_arg(rest, mode_t) : 0;
  va_end(rest);
  const int file = Next(next, "open64")(path, flags, mode);
  if (file >= 0 && (flags & O_ACCMODE) == O_RDONLY) AppendIfScript(path);
  return file;
}

[[gnu::alias("open64")]] int open(const char* path, int flags, ...);

FILE* fopen64(const char* path, const char* mode) {
  static FILE* (*next)(const char*, const char*) = nullptr;
  FILE* stream = Next(next, "fopen64")(path, mode);
  if (stream != nullptr && mode[0] == 'r') AppendIfScript(path);
  return stream;
}

}  // extern "C"
// NOLINTEND(readability-identifier-naming,readability-inconsistent-declaration-parameter-name)
