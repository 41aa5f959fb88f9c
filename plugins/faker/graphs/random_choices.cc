#include "assay/faker/graphs/random_choices.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "assay/base/error.h"
#include "assay/faker/draw.h"
#include "assay/ir/float_format.h"

namespace assay::graphs {
namespace {

constexpr Domain kDomains[] = {{"positive", 0.05, 1e300, false},
                               {"nonnegative", 0, 1e300, false},
                               {"nonzero", 0.05},
                               {"above_one", 1.02, 1e300, false},
                               {"unit", 0, 0.98},
                               {"small", 0, 4}};

double Fold(double number, const Domain& domain) {
  if (!domain.has_negatives) number = std::fabs(number);
  if (std::fabs(number) < domain.least) return number + std::copysign(domain.least * 2, number);
  if (std::fabs(number) <= domain.most) return number;
  return std::isfinite(number) ? std::fmod(number, domain.most) : domain.least;
}

double EdgeNumber(DType dtype, ValueRange range, RandomChoices& random) {
  constexpr double kPlain[] = {0, 0, 1, 1, 0.5, 1.5, 2, 2.5, 3, 6, 0.25, 20, 127.5, 1e-3};
  const double epsilon = Epsilon(dtype);
  const double far[] = {DecodeFloat(dtype, 1),
                        DecodeFloat(dtype, 1) / epsilon,
                        LargestFinite(dtype),
                        1 + epsilon,
                        1 - epsilon / 2,
                        0.5 - epsilon / 4,
                        0.5 / epsilon + 0.5,
                        1 / epsilon + 1,
                        65504,
                        0x1p31,
                        88,
                        HUGE_VAL,
                        range == ValueRange::kNan ? std::nan("") : HUGE_VAL};
  const double size =
      range >= ValueRange::kInfinite && random.Chance(0.5) ? random.Pick(far) : random.Pick(kPlain);
  return random.Chance(0.5) ? size : -size;
}

void DrawFloats(Tensor& tensor, const Domain& domain, ValueRange range, RandomChoices& random) {
  enum Style { kEven, kOneSign, kQuarters, kSparse, kEdges, kSpread };
  constexpr Style kUsual[] = {kEven, kEven,    kEven,     kEven,  kEven,
                              kEven, kOneSign, kQuarters, kSparse};
  constexpr Style kWide[] = {kEven, kEven, kEven, kOneSign, kQuarters, kEdges, kEdges, kSpread};
  constexpr double kScales[] = {1, 1, 2, 4, 1, 3, 10, 30, 0.1, 1e-2, 1e-3, 100, 1e4, 1e-6};
  const DType dtype = tensor.dtype();
  const bool narrow = LargestFinite(dtype) < 1e30;
  const Style style = range == ValueRange::kModerate ? random.Pick(kUsual) : random.Pick(kWide);
  const double scale = kScales[random.Int(0, range == ValueRange::kModerate ? 3 : narrow ? 9 : 13)];
  const double sign = random.Chance(0.6) ? 1 : -1;
  const double octaves = range >= ValueRange::kInfinite ? std::log2(LargestFinite(dtype)) - 1 : 6;
  const bool folds = range != ValueRange::kNan || random.Chance(0.6);
  for (int64_t i = 0; i < tensor.size(); ++i) {
    double number = random.Uniform(-1, 1);
    if (style == kEven) number *= scale;
    if (style == kOneSign) number = sign * scale * (0.6 + number / 2);
    if (style == kQuarters) number = std::round(number * 14) / 4;
    if (style == kSparse && random.Chance(0.4)) number = 0;
    if (style == kEdges && random.Chance(0.7)) number = EdgeNumber(dtype, range, random);
    if (style == kSpread) number *= std::exp2(random.Uniform(-octaves, octaves));
    tensor.SetDouble(i, folds ? Fold(number, domain) : number);
  }
}

void DrawIntegers(Tensor& tensor, const Domain& domain, ValueRange range, RandomChoices& random) {
  const bool is_signed = IsSignedInteger(tensor.dtype());
  const int bits = Bits(tensor.dtype()) - is_signed;
  const uint64_t highest = ~uint64_t{0} >> (64 - bits);
  const bool wide =
      (range != ValueRange::kModerate || bits <= 8) && domain.most > 1e19 && random.Chance(0.6);
  const uint64_t most = !wide                ? std::min<uint64_t>(highest, domain.most < 9 ? 3 : 9)
                        : random.Chance(0.4) ? highest
                                             : highest >> random.Int(0, bits - 1);
  const bool edges = wide && random.Chance(0.4);
  // These lie around the ends of the type, and of the integers that a float or a narrower type
  // holds.
  const uint64_t corners[] = {0,       1,        highest,    highest - 1,  2049,
                              1 << 15, 16777217, 1ULL << 31, 0x100000001U, (1ULL << 53) + 1};
  for (int64_t i = 0; i < tensor.size(); ++i) {
    uint64_t number = most == UINT64_MAX ? random.Next() : random.Next() % (most + 1);
    if (edges && random.Chance(0.6)) number = random.Pick(corners) & highest;
    if (is_signed && domain.has_negatives && random.Chance(0.5))
      number = random.Chance(0.5) ? ~number : -number;
    tensor.SetInt(i, static_cast<int64_t>(number == 0 && domain.least > 0 ? 1 : number));
  }
}

}  // namespace

std::string ReasonForGivingUp() {
  const Error error = CurrentError();
  if (error.kind() != ErrorKind::kInvalidInput && error.kind() != ErrorKind::kUnsupported) throw;
  return error.what();
}

bool IsListed(std::string_view word, std::string_view words) {
  for (size_t at = 0; (at = words.find(word, at)) != std::string_view::npos; ++at) {
    const size_t end = at + word.size();
    if ((at == 0 || words[at - 1] == ' ') && (end == words.size() || words[end] == ' '))
      return true;
  }
  return false;
}

bool Domain::Holds(const Tensor& tensor) const {
  if (name == "real") return true;
  for (int64_t i = 0; i < tensor.size(); ++i) {
    if (Fold(tensor.GetDouble(i), *this) != tensor.GetDouble(i)) return false;
  }
  return true;
}

const Domain* FindDomain(std::string_view name) {
  for (const Domain& domain : kDomains) {
    if (domain.name == name) return &domain;
  }
  return nullptr;
}

Dims RandomChoices::Shuffled(int64_t count) {
  Dims order(count);
  std::iota(order.begin(), order.end(), 0);
  for (int64_t i = 1; i < count; ++i) std::swap(order[i], order[Int(0, i)]);
  return order;
}

int64_t RandomChoices::Size(bool edges) {
  constexpr int64_t kSmall[] = {1, 2, 2, 3, 3, 3, 4, 4, 4, 5, 6, 8};
  constexpr int64_t kTiles[] = {8, 8, 16, 16, 32, 64};
  if (!Chance(edges ? 0.5 : 0.04)) return Pick(kSmall);
  const int64_t tile = edges ? Pick(kTiles) : 16;
  return tile + Int(-1, 1);
}

Dims RandomChoices::Shape(int64_t rank, bool edges) {
  Dims dims;
  for (int64_t axis = 0; axis < rank; ++axis)
    dims.push_back(axis > 0 && Chance(0.25) ? dims.back() : Size(edges));
  if (rank == 0) return dims;
  const int64_t special = Chance(0.5) ? rank - 1 : Int(0, rank - 1);
  if (edges && Chance(0.16)) {
    const int64_t tile = 128 * Int(1, 2);
    dims[special] = Chance(0.5) ? tile + Int(-1, 1) : Int(1000, 5000);
  }
  const int64_t most = edges ? std::max<int64_t>(2500, 3 * dims[special]) : 400;
  while (NumElements(dims) > most) {
    const int64_t axis = Int(0, rank - 1);
    if (axis != special) dims[axis] = (dims[axis] + 1) / 2;
  }
  if (Chance(edges ? 0.06 : 0.01)) dims[Int(0, rank - 1)] = 0;
  return dims;
}

Dims RandomChoices::Narrowed(const Dims& dims) {
  if (Chance(0.35)) return dims;
  Dims narrow(dims.begin() + Int(0, std::ssize(dims)), dims.end());
  for (int64_t& size : narrow) size = Chance(0.35) ? 1 : size;
  return narrow;
}

Dims RandomChoices::BroadcastableWith(const Dims& dims) {
  if (Chance(0.8)) return Narrowed(dims);
  Dims wide = dims;
  for (int64_t& size : wide) size = size == 1 ? Int(1, 3) : Chance(0.5) ? 1 : size;
  if (wide.size() < 5 && Chance(0.5)) wide.insert(wide.begin(), Int(1, 2));
  return wide;
}

DType RandomChoices::ElementType(const std::vector<DType>& allowed) {
  Need(!allowed.empty(), "an element type that the operator takes");
  std::vector<DType> weighted;
  for (const DType dtype : allowed) {
    const bool common = dtype == DType::kFloat16 || dtype == DType::kFloat64 ||
                        dtype == DType::kInt32 || dtype == DType::kInt64;
    weighted.insert(weighted.end(),
                    dtype == DType::kFloat32 ? 80
                    : common                 ? 24
                    : IsOrdinary(dtype)      ? 8
                                             : 1,
                    dtype);
  }
  return Pick(weighted);
}

Tensor RandomChoices::Elements(DType dtype, const Dims& dims, const Domain& domain,
                               ValueRange range) {
  if (!IsInteger(dtype) && !(IsFloat(dtype) && IsOrdinary(dtype)))
    return Draw(dtype, dims, {}, *this);
  Tensor tensor(dtype, dims);
  (IsFloat(dtype) ? DrawFloats : DrawIntegers)(tensor, domain, range, *this);
  return tensor;
}

}  // namespace assay::graphs
