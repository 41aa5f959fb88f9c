#include "assay/base/content_hash.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>

#include "assay/base/files.h"

namespace assay {
namespace {

// All pieces of a file but its last must be whole words.
uint64_t AddBytes(uint64_t hash, std::string_view bytes) {
  const auto add = [&](uint64_t word) {
    hash = (hash ^ word) * 0xbf58476d1ce4e5b9;
    hash = (hash ^ (hash >> 32)) * 0x94d049bb133111eb;
    hash ^= hash >> 29;
  };
  for (uint64_t word = 0; bytes.size() >= sizeof(word); bytes.remove_prefix(sizeof(word))) {
    std::memcpy(&word, bytes.data(), sizeof(word));
    add(word);
  }
  uint64_t last = 0;
  if (bytes.copy(reinterpret_cast<char*>(&last), sizeof(last)) > 0) add(last);
  return hash;
}

}  // namespace

uint64_t ContentHash(std::string_view bytes) { return AddBytes(bytes.size(), bytes); }

std::optional<uint64_t> ContentHashOfFile(const std::string& path,
                                          const std::function<void(std::string_view)>& look) {
  // Merely opening a device or a named pipe can have an effect.
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (file.get() < 0) return std::nullopt;
  uint64_t hash = status.st_size;
  constexpr size_t kPiece = 65536;
  char buffer[kPiece + kPieceOverlap];
  for (off_t at = 0; at < status.st_size; at += kPiece) {
    const ssize_t size = pread(file.get(), buffer, sizeof(buffer), at);
    if (size <= 0) return std::nullopt;
    const std::string_view bytes(buffer, size);
    hash = AddBytes(hash, bytes.substr(0, kPiece));
    if (look) look(bytes);
  }
  return hash;
}

}  // namespace assay
