#include "assay/cases/safetensors.h"

#include <algorithm>
#include <cstring>
#include <nlohmann/json.hpp>
#include <set>

#include "assay/base/error.h"
#include "assay/base/json.h"
#include "assay/base/limits.h"
#include "assay/cases/raw_tensor.h"

namespace assay {
namespace {

// This is the format's own limit.
constexpr uint64_t kLongestSafetensorsHeader = 100'000'000;

// Takes the header off the front, which leaves the tensors' bytes.
nlohmann::json TakeSafetensorsHeader(std::string_view& bytes) {
  uint64_t size = 0;
  if (bytes.size() <= sizeof(size) || bytes[sizeof(size)] != '{')
    throw InvalidInput("not a .safetensors file");
  std::memcpy(&size, bytes.data(), sizeof(size));
  bytes.remove_prefix(sizeof(size));
  if (size > kLongestSafetensorsHeader) {
    throw BeyondLimit(
        StrCat("its header claims ", size, " bytes, more than ", kLongestSafetensorsHeader));
  }
  if (size > bytes.size()) throw InvalidInput("it is truncated");
  const std::string_view text = bytes.substr(0, size);
  bytes.remove_prefix(size);
  nlohmann::json header = ParseJson(text);
  if (!header.is_object()) throw InvalidInput("its header is not JSON");
  // The tree keeps only the last of two tensors with one name.
  std::set<std::string> names;
  VisitJson(text, [&](JsonPath path, const JsonValue& /*value*/) {
    if (path.size() == 1 && !names.insert(path[0]).second)
      throw InvalidInput("it has two tensors named '", path[0], "'");
  });
  header.erase("__metadata__");
  return header;
}

DType DTypeNamed(const nlohmann::json& entry) {
  constexpr std::pair<std::string_view, DType> kNames[] = {{"BOOL", DType::kBool},
                                                           {"U8", DType::kUint8},
                                                           {"U16", DType::kUint16},
                                                           {"U32", DType::kUint32},
                                                           {"U64", DType::kUint64},
                                                           {"I8", DType::kInt8},
                                                           {"I16", DType::kInt16},
                                                           {"I32", DType::kInt32},
                                                           {"I64", DType::kInt64},
                                                           {"F4", DType::kFloat4E2M1},
                                                           {"F8_E4M3", DType::kFloat8E4M3FN},
                                                           {"F8_E4M3FNUZ", DType::kFloat8E4M3FNUZ},
                                                           {"F8_E5M2", DType::kFloat8E5M2},
                                                           {"F8_E5M2FNUZ", DType::kFloat8E5M2FNUZ},
                                                           {"F8_E8M0", DType::kFloat8E8M0},
                                                           {"F16", DType::kFloat16},
                                                           {"BF16", DType::kBFloat16},
                                                           {"F32", DType::kFloat32},
                                                           {"F64", DType::kFloat64},
                                                           {"C64", DType::kComplex64}};
  const auto field = entry.find("dtype");
  if (field == entry.end() || !field->is_string()) throw InvalidInput("it has no dtype");
  const auto name = field->get<std::string>();
  for (const auto& [known, dtype] : kNames) {
    if (known == name) return dtype;
  }
  throw InvalidInput("its dtype '", name, "' is not one of ONNX's");
}

std::vector<int64_t> SizesIn(const nlohmann::json& entry, const char* key) {
  const auto field = entry.find(key);
  const auto is_a_size = [](const nlohmann::json& number) {
    return number.is_number_unsigned() && std::in_range<int64_t>(number.get<uint64_t>());
  };
  if (field == entry.end() || !field->is_array() || !std::ranges::all_of(*field, is_a_size))
    throw InvalidInput("its ", key, " is not a list of sizes");
  return field->get<std::vector<int64_t>>();
}

// `unclaimed` counts the bytes that no tensor has yet, so that a small file cannot fill the memory.
Tensor TensorOf(const nlohmann::json& entry, std::string_view bytes, int64_t& unclaimed) {
  const Dims dims = SizesIn(entry, "shape");
  CheckRank(dims.size());
  const Type type = Type::Of(DTypeNamed(entry), dims);
  const std::vector<int64_t> range = SizesIn(entry, "data_offsets");
  if (range.size() != 2 || range[0] > range[1])
    throw InvalidInput("its data_offsets are not a start and an end");
  if (range[1] > std::ssize(bytes)) throw InvalidInput("the file is truncated");
  const int64_t size = range[1] - range[0];
  unclaimed -= size;
  if (unclaimed < 0) throw InvalidInput("it overlaps another tensor");
  if (!HasRawSize(type, size) ||
      std::cmp_not_equal(size, PackedSize(type.dtype, NumElements(dims))))
    throw InvalidInput("the header says ", type, ", which does not fit its ", size, " bytes");
  return ParseRawTensor(bytes.substr(range[0], size), type);
}

}  // namespace

std::vector<std::string> SafetensorsNames(std::string_view bytes) {
  const nlohmann::json header = TakeSafetensorsHeader(bytes);
  std::vector<std::string> names;
  for (const auto& entry : header.items()) names.push_back(entry.key());
  return names;
}

std::vector<std::pair<std::string, Tensor>> ParseSafetensors(std::string_view bytes) {
  const nlohmann::json header = TakeSafetensorsHeader(bytes);
  int64_t unclaimed = std::ssize(bytes);
  std::vector<std::pair<std::string, Tensor>> tensors;
  for (const auto& entry : header.items()) {
    try {
      tensors.emplace_back(entry.key(), TensorOf(entry.value(), bytes, unclaimed));
    } catch (const Error& error) {
      throw error.In("tensor '", entry.key(), "'");
    }
  }
  return tensors;
}

}  // namespace assay
