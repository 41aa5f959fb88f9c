#include "assay/engine/code/file_digest.h"

#include <sys/stat.h>

#include <cstdlib>
#include <ctime>
#include <fstream>

#include "assay/base/content_hash.h"
#include "assay/base/error.h"
#include "assay/base/files.h"
#include "assay/base/random.h"

namespace assay {
namespace {

constexpr off_t kSmallestCachedFile = 256 << 10;
// Files share this many entries, which bounds the cache.
constexpr uint64_t kCacheEntries = 4096;
// A file that changed more recently could change again, and keep its time.
constexpr time_t kSecondsUntilSettled = 2;

// Returns "" if the user has no such folder.
std::string CacheFolder() {
  for (const auto& [variable, below] :
       {std::pair("ASSAY_CACHE", ""), {"XDG_CACHE_HOME", "/assay"}, {"HOME", "/.cache/assay"}}) {
    const char* folder = std::getenv(variable);
    if (folder != nullptr && folder[0] == '/') return StrCat(folder, below, "/digests");
  }
  return "";
}

// No program can write to a file, or replace it, and leave the time of its last change as it was.
std::string StampOf(const struct stat& status) {
  return StrCat(status.st_dev, ":", status.st_ino, ":", status.st_size, ":", status.st_mtim.tv_sec,
                ".", status.st_mtim.tv_nsec, ":", status.st_ctim.tv_sec, ".",
                status.st_ctim.tv_nsec);
}

}  // namespace

std::string StampOfFile(const std::string& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 ? StampOf(status) : "";
}

uint64_t DigestOfFile(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return 0;
  const bool worth_caching = status.st_size >= kSmallestCachedFile &&
                             std::time(nullptr) - status.st_ctim.tv_sec > kSecondsUntilSettled;
  const std::string folder = worth_caching ? CacheFolder() : "";
  if (folder.empty()) return ContentHashOfFile(path).value_or(0);

  const std::string entry = StrCat(folder, "/", Rng(status.st_ino).Next() % kCacheEntries);
  std::string stamp;
  uint64_t digest = 0;
  if (std::ifstream(entry) >> stamp >> digest && stamp == StampOf(status)) return digest;
  digest = ContentHashOfFile(path).value_or(0);
  try {
    if (digest != 0) WriteFile(entry, StrCat(StampOf(status), " ", digest, "\n"));
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the next run reads the file again.
  }
  return digest;
}

}  // namespace assay
