#include "assay/cases/user_files.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "assay/base/error.h"
#include "assay/base/files.h"

namespace assay {

std::string Lowercase(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c += 'a' - 'A';
  }
  return lower;
}

bool IsAmong(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

bool HasAWordOf(std::string_view name, std::initializer_list<std::string_view> words) {
  const std::string lower = Lowercase(name);
  for (size_t start = 0, end = 0; start < lower.size(); start = end + 1) {
    end = std::min(lower.find_first_not_of("abcdefghijklmnopqrstuvwxyz", start), lower.size());
    if (IsAmong(std::string_view(lower).substr(start, end - start), words)) return true;
  }
  return false;
}

std::string WithoutQuotesAndSpace(std::string_view text) {
  std::string rest(text);
  std::erase_if(rest, [](unsigned char c) { return c <= ' ' || c == '"' || c == ':'; });
  return rest;
}

bool IsLfsPointer(std::string_view bytes) { return bytes.starts_with("version https://git-lfs"); }

void RefuseLfsPointer(std::string_view bytes) {
  if (IsLfsPointer(bytes))
    throw InvalidInput("this is a Git LFS pointer; run `git lfs pull` to get the file");
}

std::string AsText(std::string_view bytes) {
  // Without a mark, one of the two bytes of its first character is zero.
  if (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff") ||
      (bytes.size() >= 2 && (bytes[0] == '\0') != (bytes[1] == '\0'))) {
    throw InvalidInput("this is UTF-16 or UTF-32; save it as UTF-8");
  }
  constexpr std::string_view kMark = "\xef\xbb\xbf";
  while (bytes.starts_with(kMark)) bytes.remove_prefix(kMark.size());
  RefuseLfsPointer(bytes);
  std::string text;
  text.reserve(bytes.size());
  for (size_t end = 0; (end = bytes.find("\r\n")) != bytes.npos; bytes.remove_prefix(end + 1))
    text += bytes.substr(0, end);
  text += bytes;
  return text;
}

std::string ReadTextFile(const std::string& path) {
  const std::string bytes = ReadFile(path);
  return InContext(path, [&] { return AsText(bytes); });
}

std::string StartOfFile(const std::string& path, size_t size) {
  // Without O_NONBLOCK, opening a pipe would wait for a writer.
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  std::string bytes(size, '\0');
  bytes.resize(std::max<ssize_t>(pread(file.get(), bytes.data(), size, 0), 0));
  return bytes;
}

MappedFile::MappedFile(const std::string& path) {
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat status{};
  if (file.get() < 0 || fstat(file.get(), &status) != 0)
    throw InvalidInput(path, ": ", SystemErrorText());
  if (status.st_size == 0) return;
  const void* start = mmap(nullptr, status.st_size, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (start == MAP_FAILED) throw InvalidInput(path, ": ", SystemErrorText());
  bytes_ = {static_cast<const char*>(start), static_cast<size_t>(status.st_size)};
}

MappedFile::~MappedFile() {
  if (!bytes_.empty()) munmap(const_cast<char*>(bytes_.data()), bytes_.size());
}

}  // namespace assay
