#include "assay/checker/compare.h"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <limits>
#include <vector>

#include "assay/base/str_cat.h"
#include "assay/ir/float_format.h"

namespace assay {
namespace {

constexpr size_t kWorstShown = 5;
constexpr double kInfinity = std::numeric_limits<double>::infinity();

double LastPlace(DType dtype, double number) {
  const double smallest = DecodeFloat(dtype, 1);
  return number == 0 ? smallest
                     : std::max(std::ldexp(Epsilon(dtype), std::ilogb(number)), smallest);
}

Misses CompareFloats(const Tensor& expected, const Tensor& actual, const Tolerance& tolerance) {
  Misses misses;
  const bool plain = expected.dtype() == DType::kFloat32;
  for (int64_t i = 0; i < expected.size(); ++i) {
    const double want =
        plain ? static_cast<const float*>(expected.data())[i] : expected.GetDouble(i);
    const double got = plain ? static_cast<const float*>(actual.data())[i] : actual.GetDouble(i);
    if (want == got || (std::isnan(want) && std::isnan(got))) continue;
    if (!std::isfinite(want) || !std::isfinite(got)) {
      misses.Add({i, kInfinity, 0});
      continue;
    }
    const double places =
        tolerance.ulps > 0 ? tolerance.ulps * LastPlace(expected.dtype(), want) : 0;
    const Miss miss{i, std::fabs(got - want),
                    tolerance.atol + tolerance.rtol * std::fabs(want) + places};
    if (!(miss.error <= miss.allowed)) misses.Add(miss);
  }
  return misses;
}

Misses CompareExactly(const Tensor& expected, const Tensor& actual) {
  Misses misses;
  for (int64_t i = 0; i < expected.size(); ++i) {
    if (expected.dtype() == DType::kString) {
      if (expected.elements<std::string>()[i] != actual.elements<std::string>()[i])
        misses.Add({i, 1, 0});
    } else if (expected.GetInt(i) != actual.GetInt(i)) {
      misses.Add({i, std::fabs(expected.GetDouble(i) - actual.GetDouble(i)), 0});
    }
  }
  return misses;
}

std::string Roughly(double number) {
  char digits[32];
  std::snprintf(digits, sizeof(digits), "%.3g", number);
  return digits;
}

std::string Element(const Tensor& tensor, int64_t index) {
  constexpr size_t kLongest = 80;
  const std::string text = ElementToString(tensor, index);
  return text.size() > kLongest ? text.substr(0, kLongest) + "..." : text;
}

std::string Table(const Misses& misses, const Tensor& expected, const Tensor& actual) {
  std::vector<std::vector<std::string>> rows = {{"index", "expected", "actual"}};
  if (IsFloat(expected.dtype())) rows[0].insert(rows[0].end(), {"off by", "allowed"});
  for (const Miss& miss : misses.worst) {
    rows.push_back({Coordinates(miss.index, expected.dims()), Element(expected, miss.index),
                    Element(actual, miss.index), Roughly(miss.error), Roughly(miss.allowed)});
  }
  std::vector<std::string> lines(rows.size());
  for (size_t column = 0; column < rows[0].size(); ++column) {
    const size_t start = std::ranges::max(lines, {}, &std::string::size).size() + 2;
    for (size_t row = 0; row < rows.size(); ++row) {
      lines[row].resize(start, ' ');
      lines[row] += rows[row][column];
    }
  }
  return StrJoin(lines, "\n");
}

std::optional<std::string> CompareTensors(const Tensor& whole_expected, const Tensor& whole_actual,
                                          const ToleranceRule& rule) {
  if (whole_expected.dtype() != whole_actual.dtype() ||
      whole_expected.dims() != whole_actual.dims()) {
    return StrCat("wrong ",
                  whole_expected.dtype() == whole_actual.dtype() ? "shape" : "element type",
                  ": expected ", Type::Of(whole_expected), ", actual ", Type::Of(whole_actual));
  }
  if (whole_expected == whole_actual) return std::nullopt;
  const Tensor expected = whole_expected.Parts();
  const Tensor actual = whole_actual.Parts();
  const bool inexact = IsFloat(expected.dtype());
  const Tolerance tolerance = inexact ? rule(expected) : Tolerance();
  const Misses misses =
      inexact ? CompareFloats(expected, actual, tolerance) : CompareExactly(expected, actual);
  if (misses.count == 0) return std::nullopt;

  std::string text = DescribeMisses(misses, expected, actual);
  if (!inexact) return text + "exactly";
  return StrCat(text, "with rtol ", Roughly(tolerance.rtol), " and atol ", Roughly(tolerance.atol),
                tolerance.ulps > 0 ? " and " + Roughly(tolerance.ulps) + " ULPs" : "");
}

double SizeAtQuartile(const Tensor& tensor, int quartile) {
  // A large tensor is sampled, with an odd step so that all its channels show.
  constexpr int64_t kMostSizes = 1 << 16;
  const int64_t step = tensor.size() / kMostSizes * 2 + 1;
  std::vector<double> sizes;
  for (int64_t start = 0; start < step && sizes.empty(); ++start) {
    for (int64_t i = start; i < tensor.size(); i += step) {
      const double number = tensor.GetDouble(i);
      if (number != 0 && std::isfinite(number)) sizes.push_back(std::fabs(number));
    }
  }
  if (sizes.empty()) return 0;
  const auto place = sizes.begin() + (std::ssize(sizes) - 1) * quartile / 4;
  std::ranges::nth_element(sizes, place);
  return *place;
}

std::string Outline(const Value& value) {
  if (value.is_sequence()) return StrCat("a sequence of ", value.sequence().size());
  return value.is_none() ? "none" : ToString(TypeOf(value));
}

}  // namespace

void Misses::Add(const Miss& miss) {
  ++count;
  worst.insert(std::ranges::upper_bound(worst, miss.severity(), std::greater(), &Miss::severity),
               miss);
  if (worst.size() > kWorstShown) worst.pop_back();
}

std::string DescribeMisses(const Misses& misses, const Tensor& expected, const Tensor& actual) {
  const int64_t worst = misses.worst[0].index;
  std::string text = StrCat(misses.count, " of ", expected.size(), " elements ",
                            misses.count == 1 ? "is wrong," : "are wrong, the worst", " at ",
                            Coordinates(worst, expected.dims()), ": expected ",
                            Element(expected, worst), ", actual ", Element(actual, worst));
  if (misses.count > 1) text += "\n" + Table(misses, expected, actual);
  return StrCat(text, "\n", Type::Of(expected), ", compared ");
}

long double NumberAt(const Tensor& tensor, int64_t index) {
  if (tensor.dtype() == DType::kFloat32) return static_cast<const float*>(tensor.data())[index];
  if (tensor.dtype() == DType::kFloat16)
    return DecodeFloat(DType::kFloat16, static_cast<const uint16_t*>(tensor.data())[index]);
  if (IsFloat(tensor.dtype())) return tensor.GetDouble(index);
  const int64_t number = tensor.GetInt(index);
  if (tensor.dtype() == DType::kUint64) return static_cast<uint64_t>(number);
  return number;
}

std::vector<Tensor> TensorsOf(const Value& value) {
  std::vector<Tensor> tensors;
  if (value.is_tensor()) tensors = {value.tensor()};
  if (value.is_sequence()) tensors = value.sequence();
  for (Tensor& tensor : tensors) tensor = tensor.Parts();
  return tensors;
}

bool SameForm(const Value& a, const Value& b) {
  if (a.is_tensor() && b.is_tensor()) return Type::Of(a.tensor()) == Type::Of(b.tensor());
  if (!a.is_sequence() || !b.is_sequence()) return a.is_none() && b.is_none();
  return std::ranges::equal(a.sequence(), b.sequence(),
                            [](const Tensor& x, const Tensor& y) { return SameForm(x, y); });
}

double TypicalSize(const Tensor& tensor) { return SizeAtQuartile(tensor, 2); }
double UpperQuartileSize(const Tensor& tensor) { return SizeAtQuartile(tensor, 3); }

std::optional<Verdict> DoubtAboutWideBounds(int64_t unjudged, int64_t nans, int64_t size) {
  if (unjudged > size / 4) {
    return Verdict{Verdict::kInconclusive,
                   StrCat("rounding alone can change ", unjudged, " of its ", size,
                          " elements by their whole size")};
  }
  if (nans == 0) return std::nullopt;
  return Verdict{Verdict::kInconclusive,
                 StrCat("it has NaN in ", nans, " of its ", size,
                        " elements, where rounding alone can turn a number into NaN")};
}

std::string Coordinates(int64_t index, const Dims& dims) {
  Dims coordinates(dims.size());
  for (size_t axis = dims.size(); axis-- > 0; index /= dims[axis])
    coordinates[axis] = index % dims[axis];
  return StrCat(coordinates);
}

std::optional<std::string> FindMismatch(const Value& expected, const Value& actual,
                                        const ToleranceRule& rule) {
  if (expected.is_tensor() && actual.is_tensor())
    return CompareTensors(expected.tensor(), actual.tensor(), rule);
  if (Outline(expected) != Outline(actual))
    return StrCat("expected ", Outline(expected), ", actual ", Outline(actual));
  for (size_t i = 0; expected.is_sequence() && i < expected.sequence().size(); ++i) {
    if (const auto mismatch = CompareTensors(expected.sequence()[i], actual.sequence()[i], rule)) {
      return StrCat("item ", i, ": ", *mismatch);
    }
  }
  return std::nullopt;
}

Tolerance OracleTolerance(const Tensor& expected) {
  // The 8-bit and 4-bit floats are storage types, in which nothing is accumulated.
  if (Bits(expected.dtype()) < 16) return {};
  const double epsilon = Epsilon(expected.dtype());
  const double steps = Bits(expected.dtype()) == 16 ? 4 : 64;
  return {std::max(Tolerance().rtol, 4 * epsilon),
          std::max(Tolerance().atol, steps * epsilon * TypicalSize(expected))};
}

}  // namespace assay
