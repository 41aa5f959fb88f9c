#include "assay/cases/zip.h"

#include <zlib.h>

#include <algorithm>
#include <cstring>

#include "assay/base/error.h"

namespace assay {
namespace {

constexpr uint64_t kAlwaysUnpacked = uint64_t{1} << 30;
constexpr uint64_t kMostGrowthBeyondThat = 100;
// No deflated stream grows more.
constexpr uint64_t kMostGrowthOfDeflate = 1032;
// This value means that the real size or offset is in the zip64 field.
constexpr uint64_t kInZip64 = 0xffffffff;

Error DamagedZip() { return InvalidInput("the zip archive is damaged or truncated"); }

// Takes little-endian fields off the front.
struct ZipFields {
  std::string_view rest;

  std::string_view Bytes(uint64_t size) {
    if (size > rest.size()) throw DamagedZip();
    const std::string_view taken = rest.substr(0, size);
    rest.remove_prefix(size);
    return taken;
  }
  ZipFields& Skip(uint64_t size) {
    Bytes(size);
    return *this;
  }
  uint64_t Number(size_t size) {
    uint64_t number = 0;
    std::memcpy(&number, Bytes(size).data(), size);
    return number;
  }
  ZipFields& Expect(std::string_view signature) {
    if (Bytes(signature.size()) != signature) throw DamagedZip();
    return *this;
  }
};

std::string_view CentralDirectory(std::string_view archive) {
  constexpr size_t kEndSize = 22;
  constexpr size_t kLocatorSize = 20;
  const size_t end =
      archive.size() < kEndSize ? archive.npos : archive.rfind("PK\5\6", archive.size() - kEndSize);
  if (end == archive.npos)
    throw archive.starts_with("PK") ? DamagedZip() : InvalidInput("not a zip archive, as .npz is");
  ZipFields record{archive.substr(end + 12)};
  size_t width = 4;
  if (end >= kLocatorSize && archive.substr(end - kLocatorSize).starts_with("PK\6\7")) {
    const uint64_t offset = ZipFields{archive.substr(end - kLocatorSize)}.Skip(8).Number(8);
    record = ZipFields{archive}.Skip(offset).Expect("PK\6\6").Skip(36);
    width = 8;
  }
  const uint64_t size = record.Number(width);
  return ZipFields{archive}.Skip(record.Number(width)).Bytes(size);
}

ZipMember TakeMember(ZipFields& directory, std::string_view archive) {
  const bool encrypted = (directory.Expect("PK\1\2").Skip(4).Number(2) & 1) != 0;
  const uint64_t method = directory.Number(2);
  ZipMember member{.deflated = method == 8, .crc = directory.Skip(4).Number(4)};
  uint64_t packed_size = directory.Number(4);
  member.size = directory.Number(4);
  const uint64_t name_size = directory.Number(2);
  const uint64_t extra_size = directory.Number(2);
  const uint64_t comment_size = directory.Number(2);
  uint64_t offset = directory.Skip(8).Number(4);
  member.name = directory.Bytes(name_size);
  for (ZipFields extras{directory.Bytes(extra_size)}; extras.rest.size() >= 4;) {
    const bool zip64 = extras.Number(2) == 1;
    ZipFields extra{extras.Bytes(extras.Number(2))};
    for (uint64_t* field : {&member.size, &packed_size, &offset}) {
      if (zip64 && *field == kInZip64) *field = extra.Number(8);
    }
  }
  directory.Skip(comment_size);
  if (encrypted) throw InvalidInput(member.name, " is encrypted");
  if (method != 0 && !member.deflated)
    throw InvalidInput(member.name, " is neither stored nor deflated, but has method ", method);

  ZipFields local = ZipFields{archive}.Skip(offset).Expect("PK\3\4").Skip(22);
  const uint64_t local_name_size = local.Number(2);
  const uint64_t local_extra_size = local.Number(2);
  member.packed = local.Skip(local_name_size + local_extra_size).Bytes(packed_size);
  if (member.deflated ? member.size > packed_size * kMostGrowthOfDeflate
                      : member.size != packed_size) {
    throw InvalidInput(member.name, " claims ", member.size, " bytes, which its ", packed_size,
                       " cannot hold");
  }
  return member;
}

}  // namespace

std::vector<ZipMember> ListZip(std::string_view archive) {
  const uint64_t limit = std::max(kAlwaysUnpacked, kMostGrowthBeyondThat * archive.size());
  uint64_t total = 0;
  std::vector<ZipMember> members;
  for (ZipFields directory{CentralDirectory(archive)}; !directory.rest.empty();) {
    total += members.emplace_back(TakeMember(directory, archive)).size;
    if (total > limit) {
      throw InvalidInput("it unpacks to more than ", limit,
                         " bytes, the limit for its size; save it without compression");
    }
    if (members.back().name.ends_with('/')) members.pop_back();
  }
  return members;
}

Unpacker::Unpacker(const ZipMember& member)
    : packed_(member.packed), left_(member.size), stated_crc_(member.crc) {
  if (!member.deflated) return;
  stream_ = std::make_unique<z_stream>();
  constexpr int kWithoutHeader = -MAX_WBITS;
  if (inflateInit2(stream_.get(), kWithoutHeader) != Z_OK) throw Unavailable("zlib cannot start");
}

Unpacker::~Unpacker() {
  if (stream_) inflateEnd(stream_.get());
}

void Unpacker::Inflate(unsigned char* destination, uint64_t size) {
  constexpr uint64_t kMostAtOnce = 1 << 30;
  while (size > 0) {
    const auto* packed = reinterpret_cast<const unsigned char*>(packed_.data());
    stream_->next_in = packed;
    stream_->avail_in = std::min<uint64_t>(packed_.size(), kMostAtOnce);
    stream_->next_out = destination;
    stream_->avail_out = std::min(size, kMostAtOnce);
    const int status = inflate(stream_.get(), Z_NO_FLUSH);
    packed_.remove_prefix(stream_->next_in - packed);
    size -= stream_->next_out - destination;
    destination = stream_->next_out;
    if (status != Z_OK && (status != Z_STREAM_END || size > 0)) throw DamagedZip();
  }
}

void Unpacker::Read(void* destination, uint64_t size) {
  if (size > left_) throw InvalidInput("it is truncated");
  if (size == 0) return;
  auto* bytes = static_cast<unsigned char*>(destination);
  if (stream_) {
    Inflate(bytes, size);
  } else {
    std::memcpy(bytes, packed_.data(), size);
    packed_.remove_prefix(size);
  }
  left_ -= size;
  if (!stated_crc_) return;
  crc_ = crc32_z(crc_, bytes, size);
  if (left_ == 0 && crc_ != *stated_crc_) throw InvalidInput("it is damaged: its CRC is wrong");
}

std::string Unpacker::Read(uint64_t size) {
  std::string bytes(std::min(size, left_), '\0');
  Read(bytes.data(), size);
  return bytes;
}

}  // namespace assay
