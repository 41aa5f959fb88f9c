#include "assay/engine/code/used_code.h"

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <set>

#include "assay/base/random.h"
#include "assay/base/str_cat.h"
#include "assay/base/text.h"
#include "assay/engine/code/file_digest.h"

namespace assay {
namespace {

namespace fs = std::filesystem;

bool IsPythonPackage(const fs::path& folder) {
  std::error_code ignored;
  return folder.has_relative_path() && fs::exists(folder / "__init__.py", ignored);
}

uint64_t DigestOfPackage(const fs::path& folder) {
  uint64_t sum = 0;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    const std::string name = entry.path().filename();
    if (name.ends_with(".py")) {
      sum += DeriveSeed(DigestOfFile(entry.path()), name);
    } else if (IsPythonPackage(entry.path())) {
      sum += DeriveSeed(DigestOfPackage(entry.path()), name);
    }
  }
  return sum;
}

// A path may hold the separator, or bytes that are not text.
std::string EscapedPath(const std::string& path) {
  constexpr char kDigits[] = "0123456789abcdef";
  std::string text;
  for (const unsigned char byte : path) {
    if (byte < ' ' || byte > 'z' || byte == '%' || byte == '\\') {
      text += {'%', kDigits[byte >> 4], kDigits[byte & 15]};
    } else {
      text += static_cast<char>(byte);
    }
  }
  return text;
}

std::string UnescapedPath(std::string text) {
  for (size_t at = 0; (at = text.find('%', at)) < text.size() && at + 3 <= text.size(); ++at) {
    unsigned char byte = 0;
    std::from_chars(text.data() + at + 1, text.data() + at + 3, byte, 16);
    text.replace(at, 3, 1, static_cast<char>(byte));
  }
  return text;
}

// Returns the digest of each file by its path. Bare names and entries with a tab are left out.
std::map<std::string, std::string> StoredFiles(const std::string& build) {
  std::map<std::string, std::string> files;
  for (const std::string& entry : Split(build, kUsedCodeSeparator)) {
    if (const size_t space = entry.find(' '); space != std::string::npos)
      files[UnescapedPath(entry.substr(space + 1))] = entry.substr(0, space);
  }
  return files;
}

}  // namespace

std::map<std::string, int64_t> ParseUsedCode(const std::string& message) {
  std::map<std::string, int64_t> files;
  for (const std::string& line : Split(message, '\n')) {
    if (const size_t space = line.find(' '); space != std::string::npos)
      files[line.substr(space + 1)] = ParseNumber<int64_t>(line.substr(0, space)).value_or(0);
  }
  return files;
}

const std::string& UsedCodeDigests::DigestOf(const std::string& path) {
  std::string& digest = digests_[path];
  if (digest.empty())
    digest = StrCat(IsPythonPackage(path) ? DigestOfPackage(path) : DigestOfFile(path));
  return digest;
}

std::string UsedCodeDigests::Store(const std::map<std::string, int64_t>& files) {
  // Paths are relative to the current folder, so that a copy of a project equals the project.
  const std::string here = fs::current_path() / "";
  std::set<std::string> paths;
  for (const auto& [file, time] : files) {
    fs::path path = file;
    while (file.ends_with(".py") && IsPythonPackage(path.parent_path())) path = path.parent_path();
    paths.insert(path.string().substr(path.string().starts_with(here) ? here.size() : 0));
  }
  std::string text;
  for (const std::string& path : paths)
    text += kUsedCodeSeparator + StrCat(DigestOf(path), " ", EscapedPath(path));
  return text;
}

bool UsedCodeDigests::AreCurrent(const std::string& build) {
  return std::ranges::all_of(StoredFiles(build),
                             [&](const auto& file) { return DigestOf(file.first) == file.second; });
}

std::optional<std::string> UsedCodeComparison::FindConflict(const std::string& build) {
  for (const auto& [path, digest] : StoredFiles(build)) {
    if (digests_.try_emplace(path, digest).first->second != digest) return path;
  }
  return std::nullopt;
}

}  // namespace assay
