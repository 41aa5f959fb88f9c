#include "assay/cases/test_files.h"

#include <cstdint>

#include "assay/base/error.h"

// These functions are zlib's.
extern "C" {
int compress(char* to, unsigned long* to_size, const char* from, unsigned long from_size);
unsigned long crc32_z(unsigned long crc, const unsigned char* bytes, size_t size);
}

namespace assay {
namespace {

std::string LittleEndian(uint64_t number, size_t size) {
  return {reinterpret_cast<const char*>(&number), size};
}

std::string Deflated(const std::string& bytes) {
  std::string packed(bytes.size() + bytes.size() / 100 + 100, '\0');
  unsigned long size = packed.size();
  if (compress(packed.data(), &size, bytes.data(), bytes.size()) != 0)
    throw InternalError("zlib failed");
  // A zip archive leaves out zlib's own header and checksum.
  return packed.substr(2, size - 6);
}

}  // namespace

std::string NpyFileWithHeader(std::string_view header, std::string_view data, int version) {
  return StrCat("\x93NUMPY", LittleEndian(version, 2),
                LittleEndian(header.size(), version == 1 ? 2 : 4), header, data);
}

std::string NpyFile(std::string_view descr, std::string_view shape, std::string_view data,
                    bool fortran_order, int version) {
  return NpyFileWithHeader(
      StrCat("{'descr': '", descr, "', 'fortran_order': ", fortran_order ? "True" : "False",
             ", 'shape': ", shape, ", }    \n"),
      data, version);
}

std::string NpyVector(const std::vector<float>& numbers) {
  return NpyFile("<f4", StrCat("(", numbers.size(), ",)"), BytesOf(numbers));
}

std::string SafetensorsFileWithHeader(std::string_view header, std::string_view data) {
  return StrCat(LittleEndian(header.size(), 8), header, data);
}

std::string SafetensorsFile(const std::vector<SafetensorsEntry>& entries) {
  std::string header = R"({"__metadata__":{"format":"pt"})";
  std::string data;
  for (const SafetensorsEntry& entry : entries) {
    header +=
        StrCat(",\"", entry.name, R"(":{"dtype":")", entry.dtype, R"(","shape":)", entry.shape,
               R"(,"data_offsets":[)", data.size(), ",", data.size() + entry.data.size(), "]}");
    data += entry.data;
  }
  return SafetensorsFileWithHeader(header + "}  ", data);
}

std::string ZipFile(const std::vector<std::pair<std::string, std::string>>& members, ZipForm form) {
  const auto u16 = [](uint64_t number) { return LittleEndian(number, 2); };
  const auto u32 = [](uint64_t number) { return LittleEndian(number, 4); };
  const auto u64 = [](uint64_t number) { return LittleEndian(number, 8); };
  const auto narrow = [&](uint64_t number) { return u32(form.zip64 ? 0xffffffff : number); };
  std::string archive;
  std::string directory;
  for (const auto& [name, contents] : members) {
    const std::string packed = form.deflated ? Deflated(contents) : contents;
    const std::string extra = form.zip64 ? u16(1) + u16(24) + u64(contents.size()) +
                                               u64(packed.size()) + u64(archive.size())
                                         : "";
    const uint64_t crc =
        crc32_z(0, reinterpret_cast<const unsigned char*>(contents.data()), contents.size());
    const std::string fields = u16(45) + u16(0) + u16(form.deflated ? 8 : 0) + u32(0) + u32(crc) +
                               narrow(packed.size()) + narrow(contents.size()) + u16(name.size()) +
                               u16(extra.size());
    directory +=
        StrCat("PK\1\2", u16(45), fields, u16(0), u64(0), narrow(archive.size()), name, extra);
    archive += StrCat("PK\3\4", fields, name, extra, packed);
  }
  const size_t start = archive.size();
  archive += directory;
  if (form.zip64) {
    archive += StrCat("PK\6\6", u64(44), u16(45), u16(45), u64(0), u64(members.size()),
                      u64(members.size()), u64(directory.size()), u64(start), "PK\6\7", u32(0),
                      u64(start + directory.size()), u32(1));
  }
  return StrCat(archive, "PK\5\6", u32(0), u16(members.size()), u16(members.size()),
                narrow(directory.size()), narrow(start), u16(0));
}

}  // namespace assay
