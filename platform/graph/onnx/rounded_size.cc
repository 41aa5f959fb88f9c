#include "assay/onnx/rounded_size.h"

#include <algorithm>
#include <cmath>

#include "assay/base/error.h"
#include "assay/ir/float_format.h"

namespace assay {
namespace {

int64_t WholePart(double size) {
  if (!(size >= 0 && size < 0x1p62)) throw InvalidInput("an axis cannot have ", size, " elements");
  return static_cast<int64_t>(size);
}

double InFloat32(double number) { return RoundTo(DType::kFloat32, number); }

}  // namespace

int64_t RoundedSize::For(const Node& node) const {
  const auto choice = node.metadata.find(kRoundedSizeMetadataKey);
  return choice != node.metadata.end() && choice->second == "other" ? other : usual;
}

RoundedSize ScaledSize(int64_t size, double scale) {
  const double product = static_cast<double>(size) * scale;
  const int64_t exact = WholePart(product);
  // Beyond this, float32 would change even a size that is scaled by 1.
  if (product > 0x1p24) return {exact, exact};
  return {WholePart(InFloat32(product)), exact};
}

RoundedSize ProportionalSize(int64_t size, double to, double from) {
  const auto length = static_cast<double>(size);
  const int64_t exact = WholePart(length * to / from + 0.5);
  const int64_t single = WholePart(InFloat32(length * InFloat32(to / from)) + 0.5);
  return {exact, single != exact ? single : WholePart(length * (to / from) + 0.5)};
}

RoundedSize RangeSize(DType dtype, double start, double limit, double delta) {
  const DType working = dtype == DType::kFloat64 ? dtype : DType::kFloat32;
  const double steps = std::max(RoundTo(working, limit - start) / delta, 0.0);
  return {WholePart(std::ceil(steps)), WholePart(std::ceil(RoundTo(working, steps)))};
}

}  // namespace assay
