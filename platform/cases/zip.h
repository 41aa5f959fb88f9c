// Zip archives in memory, as far as .npz files use them: stored or deflated, with or without zip64.
#ifndef ASSAY_CASES_ZIP_H_
#define ASSAY_CASES_ZIP_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

struct z_stream_s;  // NOLINT(readability-identifier-naming): the name is zlib's.

namespace assay {

struct ZipMember {
  std::string name;
  // These bytes lie within the archive.
  std::string_view packed;
  // This is the size after unpacking.
  uint64_t size = 0;
  bool deflated = false;
  std::optional<uint32_t> crc;
};

// Lists the files. Throws if they would unpack to more than the limit in docs/limits.md.
std::vector<ZipMember> ListZip(std::string_view archive);

// Unpacks a member piece by piece, straight to where its bytes are wanted.
class Unpacker {
 public:
  explicit Unpacker(const ZipMember& member);
  Unpacker(const Unpacker&) = delete;
  Unpacker& operator=(const Unpacker&) = delete;
  ~Unpacker();

  uint64_t left() const { return left_; }
  // Throws if fewer bytes are left. Reading the last bytes also verifies the checksum.
  void Read(void* destination, uint64_t size);
  std::string Read(uint64_t size);

 private:
  void Inflate(unsigned char* destination, uint64_t size);

  std::string_view packed_;
  uint64_t left_;
  std::optional<uint32_t> stated_crc_;
  uint64_t crc_ = 0;
  std::unique_ptr<z_stream_s> stream_;
};

}  // namespace assay

#endif  // ASSAY_CASES_ZIP_H_
