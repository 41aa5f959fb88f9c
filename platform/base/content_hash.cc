#include "assay/base/content_hash.h"

#include <filesystem>
#include <fstream>
#include <functional>

namespace assay {
namespace {

constexpr size_t kPieceSize = 1 << 16;

uint64_t AddPiece(uint64_t hash, std::string_view piece) {
  return hash * 0x9e3779b97f4a7c15 + std::hash<std::string_view>()(piece);
}

}  // namespace

uint64_t ContentHash(std::string_view bytes) {
  uint64_t hash = 0;
  for (size_t at = 0; at < bytes.size(); at += kPieceSize)
    hash = AddPiece(hash, bytes.substr(at, kPieceSize));
  return hash;
}

std::optional<uint64_t> ContentHashOfFile(const std::string& path) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return std::nullopt;
  std::ifstream file(path, std::ios::binary);
  uint64_t hash = 0;
  char piece[kPieceSize];
  while (file.read(piece, sizeof(piece)).gcount() > 0)
    hash = AddPiece(hash, {piece, static_cast<size_t>(file.gcount())});
  return file.eof() ? std::optional(hash) : std::nullopt;
}

}  // namespace assay
