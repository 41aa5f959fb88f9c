#include "assay/engine/inputs/variety.h"

#include <algorithm>
#include <cmath>

#include "assay/base/random.h"
#include "assay/base/str_cat.h"
#include "assay/ir/float_format.h"

namespace assay {
namespace {

// Elements that lie within this of each other may all pass as one constant at a common tolerance.
constexpr double kCommonRtol = 2e-3;
constexpr double kCommonAtol = 1e-6;

// The share of their size by which rounding alone can part two equal results.
double RoundingShare(DType dtype) {
  if (!IsFloat(dtype) || Bits(dtype) < 16) return 0;
  return Epsilon(dtype) * (Bits(dtype) == 16 ? 4 : 16);
}

}  // namespace

Variety::Variety(const Value& output) {
  if (output.is_tensor()) Add(output.tensor().Parts());
  if (output.is_sequence()) {
    for (const Tensor& item : output.sequence()) Add(item.Parts());
  }
  often_finite_ = finite_ > 0 && 3 * finite_ >= infinite_ + nan_;
  masked_ = finite_ > 0 && infinite_ > 0;
}

void Variety::Add(const Tensor& tensor) {
  dtype_ = tensor.dtype();
  const auto add = [&](long double number) {
    if (!std::isfinite(number)) {
      ++(std::isnan(number) ? nan_ : infinite_);
      return;
    }
    ++finite_;
    if (number < low_) low_ = number;
    if (number > high_) high_ = number;
  };
  if (dtype_ == DType::kFloat32) {
    for (const float number : tensor.elements<float>()) add(number);
  } else if (dtype_ == DType::kString) {
    for (const std::string& text : tensor.elements<std::string>()) add(DeriveSeed(0, text));
  } else if (IsFloat(dtype_)) {
    for (int64_t i = 0; i < tensor.size(); ++i) add(tensor.GetDouble(i));
  } else {
    for (int64_t i = 0; i < tensor.size(); ++i) add(tensor.GetInt(i));
  }
}

void Variety::Merge(const Variety& other) {
  if (dtype_ == DType::kUndefined) dtype_ = other.dtype_;
  low_ = std::min(low_, other.low_);
  high_ = std::max(high_, other.high_);
  finite_ += other.finite_;
  infinite_ += other.infinite_;
  nan_ += other.nan_;
  often_finite_ |= other.often_finite_;
  masked_ |= other.masked_;
}

Variety::Grade Variety::grade() const {
  if (finite_ == 0) return kNotFinite;
  const long double size = std::max(std::fabs(low_), std::fabs(high_));
  if (high_ - low_ <= RoundingShare(dtype_) * size) return masked_ ? kLittle : kConstant;
  const bool narrow = IsFloat(dtype_) && high_ - low_ <= kCommonAtol + kCommonRtol * size;
  return narrow || !often_finite_ ? kLittle : kEnough;
}

std::string Variety::Describe() const {
  if (finite_ == 0 && infinite_ == 0) return nan_ == 0 ? "empty" : "all NaN";
  if (finite_ == 0) return nan_ == 0 ? "all infinite" : "all NaN or infinite";
  if (dtype_ == DType::kString) return "all one string";
  Tensor constant(dtype_, {});
  IsFloat(dtype_) ? constant.SetDouble(0, static_cast<double>(high_))
                  : constant.SetInt(0, static_cast<int64_t>(high_));
  return StrCat("all ", ElementToString(constant, 0), nan_ == 0 ? "" : " or NaN");
}

}  // namespace assay
