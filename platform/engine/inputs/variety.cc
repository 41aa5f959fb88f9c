#include "assay/engine/inputs/variety.h"

#include <algorithm>
#include <cmath>

#include "assay/base/random.h"
#include "assay/base/str_cat.h"
#include "assay/ir/float_format.h"

namespace assay {
namespace {

// Says whether rounding alone, or a common tolerance, could hide the gap between two numbers.
Variety::Grade GradeOfGap(long double a, long double b, DType dtype) {
  constexpr double kCommonRtol = 2e-3;
  constexpr double kCommonAtol = 1e-6;
  if (a == b || (std::isnan(a) && std::isnan(b))) return Variety::kConstant;
  const long double gap = std::fabs(a - b);
  if (!IsFloat(dtype) || !std::isfinite(gap)) return Variety::kEnough;
  const long double size = std::max(std::fabs(a), std::fabs(b));
  if (Bits(dtype) >= 16 && gap <= Epsilon(dtype) * (Bits(dtype) == 16 ? 4 : 16) * size)
    return Variety::kConstant;
  return gap <= kCommonAtol + kCommonRtol * size ? Variety::kLittle : Variety::kEnough;
}

}  // namespace

Variety::Grade GradeOfChange(const Value& from, const Value& to) {
  if (!to.is_tensor() || TypeOf(from) != TypeOf(to) || !IsFloat(to.tensor().dtype()))
    return from == to ? Variety::kConstant : Variety::kEnough;
  const Tensor& a = from.tensor();
  Variety::Grade grade = Variety::kConstant;
  for (int64_t i = 0; i < a.size() && grade != Variety::kEnough; ++i)
    grade = std::max(grade, GradeOfGap(a.GetDouble(i), to.tensor().GetDouble(i), a.dtype()));
  return grade;
}

Variety::Variety(const Value& output, const Value* stuck)
    : change_(stuck ? GradeOfChange(*stuck, output) : kEnough) {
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
  change_ = std::max(change_, other.change_);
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
  const Grade spread = std::max(GradeOfGap(low_, high_, dtype_), masked_ ? kLittle : kConstant);
  return std::min({spread, change_, often_finite_ ? kEnough : kLittle});
}

std::string Variety::Describe() const {
  if (finite_ == 0 && infinite_ == 0) return nan_ == 0 ? "empty" : "all NaN";
  if (finite_ == 0) return nan_ == 0 ? "all infinite" : "all NaN or infinite";
  if (GradeOfGap(low_, high_, dtype_) != kConstant) return "always the same";
  if (dtype_ == DType::kString) return "all one string";
  Tensor constant(dtype_, {});
  IsFloat(dtype_) ? constant.SetDouble(0, static_cast<double>(high_))
                  : constant.SetInt(0, static_cast<int64_t>(high_));
  return StrCat("all ", ElementToString(constant, 0), nan_ == 0 ? "" : " or NaN");
}

}  // namespace assay
