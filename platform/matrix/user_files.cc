#include "assay/matrix/user_files.h"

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

void RefuseLfsPointer(std::string_view bytes) {
  if (bytes.starts_with("version https://git-lfs"))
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
  try {
    return AsText(bytes);
  } catch (const Error& error) {
    throw error.In(path);
  }
}

}  // namespace assay
