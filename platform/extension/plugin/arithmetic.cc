#include "assay/plugin/arithmetic.h"

#include <algorithm>
#include <cctype>
#include <cmath>

#include "assay/base/error.h"
#include "assay/base/text.h"

namespace assay {
namespace {

DType ParseComputingType(const std::string& name) {
  std::vector<std::string> names;
  for (const DType dtype : {DType::kFloat16, DType::kBFloat16, DType::kFloat32, DType::kFloat64}) {
    if (names.emplace_back(ToString(dtype)) == name) return dtype;
  }
  throw InvalidInput(UnknownName("type", name, names));
}

// Sources give HF32 10 or 11 bits, so it gets the fewer.
int ParseProductBits(const std::string& name) {
  if (name == "tf32" || name == "hf32" || name == "float16") return 10;
  if (name == "bfloat16") return 7;
  throw InvalidInput("products are in tf32, hf32, float16 or bfloat16");
}

void AddWord(const std::string& word, Arithmetic& arithmetic) {
  const std::vector<std::string> sides = Split(word, '=');
  if (sides.size() != 2 || sides[0].empty()) throw InvalidInput("write it as KEY=VALUE");
  const std::string& key = sides[0];
  const std::string& value = sides[1];
  if (key == "subnormals") {
    if (value != "flushed" && value != "kept") throw InvalidInput("they are flushed or kept");
    arithmetic.flushes_subnormals = value == "flushed";
  } else if (key == "overflow") {
    if (value != "saturated" && value != "infinite")
      throw InvalidInput("it is saturated or infinite");
    arithmetic.saturates = value == "saturated";
  } else if (key == "products_in") {
    if (value != "float16" && value != "bfloat16")
      throw InvalidInput("they are held in float16 or bfloat16");
    arithmetic.products_in = ParseComputingType(value);
  } else if (key == "products") {
    arithmetic.product_bits = ParseProductBits(value);
  } else if (key == "sums") {
    arithmetic.sums_in = ParseComputingType(value);
  } else if (std::isupper(static_cast<unsigned char>(key[0])) != 0) {
    const double ulps = ParseNumber<double>(value).value_or(-1);
    if (!std::isfinite(ulps) || ulps < 0) throw InvalidInput("an operator takes a number of ULPs");
    arithmetic.ulps[key] = ulps;
  } else {
    arithmetic.computed_in[ParseComputingType(key)] = ParseComputingType(value);
  }
}

}  // namespace

Arithmetic ParseArithmetic(std::string_view text) {
  std::string words(text);
  std::ranges::replace(words, '+', ' ');
  Arithmetic arithmetic;
  for (const std::string& word : Split(words, ' ')) {
    try {
      if (!word.empty()) AddWord(word, arithmetic);
    } catch (const Error& error) {
      throw error.In("arithmetic '", word, "'");
    }
  }
  return arithmetic;
}

}  // namespace assay
