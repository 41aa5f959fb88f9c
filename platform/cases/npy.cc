#include "assay/cases/npy.h"

#include <strings.h>

#include <algorithm>
#include <cstring>
#include <set>
#include <utility>

#include "assay/base/error.h"
#include "assay/base/text.h"

namespace assay {
namespace {

// Only a record type, which is no tensor, needs more.
constexpr uint64_t kLongestHeader = 65535;
// This is NumPy's own limit.
constexpr size_t kMostAxes = 64;
// A string of one byte takes 32 in memory.
constexpr int64_t kMostStrings = 1 << 24;

struct NpyHeader {
  std::string descr;
  bool fortran_order = false;
  Dims dims;
};

// The header is a Python literal: {'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }
class HeaderParser {
 public:
  explicit HeaderParser(std::string_view text) : rest_(text) {}

  NpyHeader Parse() {
    NpyHeader header;
    std::set<std::string_view> keys;
    Require(Take("{"));
    while (!Take("}")) {
      const std::string_view key = Quoted();
      Require(keys.insert(key).second && Take(":"));
      if (key == "descr") {
        if (Take("[")) throw InvalidInput("it is an array of records, not of numbers or strings");
        header.descr = Quoted();
      } else if (key == "fortran_order") {
        header.fortran_order = Take("True");
        Require(header.fortran_order || Take("False"));
      } else {
        Require(key == "shape");
        header.dims = Sizes();
      }
      Require(Take(",") || rest_.starts_with('}'));
    }
    Require(keys.size() == 3);
    return header;
  }

 private:
  static void Require(bool condition) {
    if (!condition) throw InvalidInput("its header is not that of a .npy file");
  }

  // Skips white space, even if the token does not follow.
  bool Take(std::string_view token) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  std::string_view TakeUntil(size_t end) {
    Require(end != rest_.npos);
    return std::exchange(rest_, rest_.substr(end)).substr(0, end);
  }

  std::string_view Quoted() {
    const std::string_view quote = Take("'") ? "'" : "\"";
    Require(quote == "'" || Take(quote));
    const std::string_view text = TakeUntil(rest_.find(quote));
    Take(quote);
    return text;
  }

  Dims Sizes() {
    Dims dims;
    Require(Take("("));
    while (!Take(")")) {
      const auto size = ParseNumber<int64_t>(TakeUntil(rest_.find_first_not_of("0123456789")));
      Require(size.has_value() && dims.size() < kMostAxes);
      dims.push_back(*size);
      Take("L");  // Python 2 writes this suffix.
      Require(Take(",") || rest_.starts_with(')'));
    }
    return dims;
  }

  std::string_view rest_;
};

NpyHeader ReadHeader(Unpacker& source) {
  constexpr std::string_view kMagic = "\x93NUMPY";
  const std::string start = source.Read(std::min<uint64_t>(source.left(), kMagic.size()));
  if (start.starts_with('\x80')) throw InvalidInput("this is a Python pickle, which is never read");
  if (start.starts_with("PK")) throw InvalidInput("this is a zip archive; name it .npz");
  if (start != kMagic) throw InvalidInput("not a .npy file");
  unsigned char version[2];
  source.Read(version, sizeof(version));
  if (version[0] < 1 || version[0] > 3 || version[1] != 0) {
    throw InvalidInput("this is version ", int{version[0]}, ".", int{version[1]},
                       " of the .npy format, and 1.0 to 3.0 are read");
  }
  uint32_t size = 0;
  source.Read(&size, version[0] == 1 ? 2 : 4);
  if (size > kLongestHeader)
    throw InvalidInput("its header claims ", size, " bytes, and the limit is ", kLongestHeader);
  return HeaderParser(source.Read(size)).Parse();
}

struct NpyElement {
  DType dtype = DType::kUndefined;
  // An element takes this many bytes in the file.
  size_t width = 0;
  // If this is more than 1, each run of so many bytes is big-endian.
  size_t swapped = 1;
  bool utf32 = false;
};

NpyElement ElementOf(const std::string& descr, DType expected) {
  constexpr std::pair<std::string_view, DType> kCodes[] = {
      {"b1", DType::kBool},      {"i1", DType::kInt8},       {"i2", DType::kInt16},
      {"i4", DType::kInt32},     {"i8", DType::kInt64},      {"u1", DType::kUint8},
      {"u2", DType::kUint16},    {"u4", DType::kUint32},     {"u8", DType::kUint64},
      {"f2", DType::kFloat16},   {"f4", DType::kFloat32},    {"f8", DType::kFloat64},
      {"c8", DType::kComplex64}, {"c16", DType::kComplex128}};
  const std::string_view code = std::string_view(descr).substr(descr.find_first_of("<>|=") == 0);
  if (code.starts_with('O')) {
    throw InvalidInput(
        "it holds pickled Python objects, which are never read; give the array a plain dtype, such "
        "as str");
  }
  NpyElement element{.width = code.empty() ? 0 : ParseNumber<uint32_t>(code.substr(1)).value_or(0),
                     .utf32 = code.starts_with('U')};
  bool numpy_has_expected = expected == DType::kUndefined || expected == DType::kString;
  for (const auto& [known, dtype] : kCodes) {
    if (known == code) element.dtype = dtype;
    numpy_has_expected |= dtype == expected;
  }
  if (element.utf32 || code.starts_with('S')) element.dtype = DType::kString;
  // The package ml_dtypes describes its types in this way.
  if (!numpy_has_expected && (code.starts_with('V') || code == "f1") &&
      std::cmp_equal(element.width, ElementSize(expected)))
    element.dtype = expected;
  if (element.dtype == DType::kUndefined || element.width == 0) {
    throw InvalidInput("NumPy's dtype '", descr, "' is not ",
                       expected == DType::kUndefined ? "one of ONNX's" : ToString(expected));
  }
  if (element.utf32) element.width *= 4;
  if (descr.starts_with('>') && !code.starts_with('S'))
    element.swapped = element.utf32 ? 4 : element.width / (IsComplex(element.dtype) ? 2 : 1);
  return element;
}

// In the source, the first axis changes fastest.
void CopyToRowMajor(const char* from, char* to, const Dims& dims, size_t width) {
  Dims strides(dims.size(), 1);
  for (size_t axis = 1; axis < dims.size(); ++axis)
    strides[axis] = strides[axis - 1] * dims[axis - 1];
  Dims index(dims.size());
  for (int64_t left = NumElements(dims), position = 0; left > 0; --left, to += width) {
    std::memcpy(to, from + position * width, width);
    for (size_t axis = dims.size(); axis-- > 0;) {
      position += strides[axis];
      if (++index[axis] < dims[axis]) break;
      position -= strides[axis] * std::exchange(index[axis], 0);
    }
  }
}

// Reads the rest of the source, and makes it row-major and little-endian.
void ReadElements(Unpacker& source, const NpyHeader& header, const NpyElement& element,
                  char* destination) {
  const uint64_t size = source.left();
  if (header.fortran_order) {
    CopyToRowMajor(source.Read(size).data(), destination, header.dims, element.width);
  } else {
    source.Read(destination, size);
  }
  for (uint64_t at = 0; element.swapped > 1 && at < size; at += element.swapped)
    std::reverse(destination + at, destination + at + element.swapped);
}

std::string Utf8FromUtf32(std::string_view bytes) {
  std::string text;
  for (uint32_t code = 0; !bytes.empty(); bytes.remove_prefix(sizeof(code))) {
    std::memcpy(&code, bytes.data(), sizeof(code));
    if (code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff))
      throw InvalidInput("a string holds the code ", code, ", which is no character");
    const int more = int{code >= 0x80} + int{code >= 0x800} + int{code >= 0x10000};
    constexpr uint32_t kLeads[] = {0, 0xc0, 0xe0, 0xf0};
    text += static_cast<char>(kLeads[more] | code >> (6 * more));
    for (int i = more; i-- > 0;) text += static_cast<char>(0x80 | (code >> (6 * i) & 0x3f));
  }
  return text;
}

Tensor ReadStrings(Unpacker& source, const NpyHeader& header, const NpyElement& element) {
  if (NumElements(header.dims) > kMostStrings)
    throw InvalidInput("it has more than ", kMostStrings, " strings, which is the limit");
  std::string bytes(source.left(), '\0');
  ReadElements(source, header, element, bytes.data());
  Tensor tensor(DType::kString, header.dims);
  size_t at = 0;
  for (std::string& text : tensor.mutable_elements<std::string>()) {
    const std::string_view padded = std::string_view(bytes).substr(at, element.width);
    text = element.utf32 ? Utf8FromUtf32(padded) : std::string(padded);
    text.resize(text.find_last_not_of('\0') + 1);
    at += element.width;
  }
  return tensor;
}

}  // namespace

Tensor ParseNpy(std::string_view bytes, const Type& expected) {
  return ParseNpy(ZipMember{.packed = bytes, .size = bytes.size()}, expected);
}

std::vector<ZipMember> ArraysIn(std::string_view archive) {
  std::vector<ZipMember> arrays = ListZip(archive);
  std::erase_if(arrays, [](const ZipMember& member) {
    return member.name.starts_with("__MACOSX/") || member.name == ".DS_Store";
  });
  for (ZipMember& array : arrays) {
    const size_t dot = array.name.rfind('.');
    if (dot != std::string::npos && strcasecmp(&array.name[dot], ".npy") == 0)
      array.name.resize(dot);
  }
  if (arrays.empty()) throw InvalidInput("it holds no array");
  return arrays;
}

Tensor ParseNpy(const ZipMember& member, const Type& expected) {
  Unpacker source(member);
  const NpyHeader header = ReadHeader(source);
  const NpyElement element = ElementOf(header.descr, expected.dtype);
  const Type type = Type::Of(element.dtype, header.dims);
  if (static_cast<__uint128_t>(NumElements(header.dims)) * element.width != source.left()) {
    throw InvalidInput("its header says ", type, ", which does not fit its ", source.left(),
                       " bytes of data");
  }
  if (expected.sequence || !MergeTypes(type, {expected.dtype, expected.shape}))
    throw InvalidInput("it holds ", type, ", not ", expected);
  if (element.dtype == DType::kString) return ReadStrings(source, header, element);

  Tensor tensor(element.dtype, header.dims);
  ReadElements(source, header, element, static_cast<char*>(tensor.mutable_data()));
  // These do not use every bit of their byte, and a Tensor has one form of each value.
  if (element.dtype == DType::kBool) {
    for (uint8_t& flag : tensor.mutable_elements<uint8_t>()) flag = flag != 0;
  }
  if (Bits(element.dtype) >= 8 || element.dtype == DType::kBool) return tensor;
  return UnpackBits(element.dtype, header.dims, PackBits(tensor).data());
}

}  // namespace assay
