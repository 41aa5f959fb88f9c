#include "assay/results/html/histograms.h"

#include <cmath>
#include <map>

#include "assay/ir/type.h"

namespace assay {
namespace {

class Histogram {
 public:
  void Add(double error) {
    if (!std::isfinite(error)) {
      ++infinite_;
    } else if (error > 0) {
      ++decades_[static_cast<int>(std::floor(std::log10(error)))];
    }
  }

  JsonObject ToJson(int64_t equal) const {
    JsonArray decades;
    for (const auto& [power, count] : decades_) decades.Add(JsonArray().Add(power).Add(count));
    return JsonObject().Add("equal", equal).Add("decades", decades).Add("infinite", infinite_);
  }

 private:
  std::map<int, int64_t> decades_;
  int64_t infinite_ = 0;
};

struct Gap {
  double error;
  // This is the size of the expected element.
  double size;
};

double FloatDistance(double a, double b) {
  if (a == b || (std::isnan(a) && std::isnan(b))) return 0;
  return std::isnan(a - b) ? INFINITY : std::fabs(a - b);
}

template <typename Part>
Gap ComplexGap(const Tensor& expected, const Tensor& actual, int64_t i) {
  const Part* want = static_cast<const Part*>(expected.data()) + 2 * i;
  const Part* got = static_cast<const Part*>(actual.data()) + 2 * i;
  return {std::hypot(FloatDistance(want[0], got[0]), FloatDistance(want[1], got[1])),
          std::hypot(want[0], want[1])};
}

Gap GapAt(const Tensor& expected, const Tensor& actual, int64_t i) {
  const DType dtype = expected.dtype();
  if (dtype == DType::kComplex64) return ComplexGap<float>(expected, actual, i);
  if (dtype == DType::kComplex128) return ComplexGap<double>(expected, actual, i);
  const double want = expected.GetDouble(i);
  if (IsFloat(dtype)) return {FloatDistance(want, actual.GetDouble(i)), std::fabs(want)};
  // As doubles, two large integers could look the same.
  const uint64_t a = expected.GetInt(i);
  const uint64_t b = actual.GetInt(i);
  const bool less = dtype == DType::kUint64 ? a < b : expected.GetInt(i) < actual.GetInt(i);
  return {static_cast<double>(less ? b - a : a - b), std::fabs(want)};
}

}  // namespace

std::optional<JsonObject> ErrorHistograms(const Tensor& expected, const Tensor& actual) {
  if (Type::Of(expected) != Type::Of(actual) || expected.dtype() == DType::kString)
    return std::nullopt;
  Histogram absolute;
  Histogram relative;
  int64_t equal = 0;
  for (int64_t i = 0; i < expected.size(); ++i) {
    const auto [error, size] = GapAt(expected, actual, i);
    equal += error == 0;
    if (error == 0) continue;
    absolute.Add(error);
    relative.Add(error / size);
  }
  if (equal == expected.size()) return std::nullopt;
  return JsonObject()
      .Add("type", ToString(Type::Of(expected)))
      .Add("absolute", absolute.ToJson(equal))
      .Add("relative", relative.ToJson(equal));
}

}  // namespace assay
