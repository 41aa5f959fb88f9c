#include "assay/engine/inputs/stored_character.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <set>

namespace assay {
namespace {

// Fewer elements give only a range, and more give a distribution.
constexpr int64_t kFewestForADistribution = 64;
constexpr int64_t kFewestRowsOfATable = 8;

int64_t RowLength(const Dims& dims) { return dims.empty() ? 1 : dims.back(); }

bool HasRealElements(const Tensor& tensor) {
  return tensor.size() > 0 && tensor.dtype() != DType::kString && !IsComplex(tensor.dtype());
}

// Fills a tensor with the stored elements at the places that `source` gives.
Tensor PickElements(const Tensor& stored, const Dims& dims,
                    const std::function<int64_t(int64_t)>& source) {
  Tensor tensor(stored.dtype(), dims);
  const int64_t bytes = ElementSize(stored.dtype());
  for (int64_t i = 0; i < tensor.size(); ++i) {
    if (stored.dtype() == DType::kString) {
      tensor.mutable_elements<std::string>()[i] = stored.elements<std::string>()[source(i)];
    } else {
      std::memcpy(static_cast<char*>(tensor.mutable_data()) + i * bytes,
                  static_cast<const char*>(stored.data()) + source(i) * bytes, bytes);
    }
  }
  return tensor;
}

// The items of a batch repeat. Other axes keep both their ends, and so their padding and a token.
Tensor StretchMask(const Tensor& stored, const Dims& dims) {
  const Dims& from = stored.dims();
  const std::vector<double> numbers = stored.ToDoubles();
  int64_t first_item = 0;
  if (from.size() > 1 && dims[0] < from[0]) {
    const int64_t padding = std::ranges::min_element(numbers) - numbers.begin();
    first_item = padding / (stored.size() / from[0]);
  }
  return PickElements(stored, dims, [&](int64_t index) {
    int64_t place = 0;
    int64_t stride = 1;
    for (size_t axis = dims.size(); axis-- > 0; stride *= from[axis]) {
      const int64_t at = index % dims[axis];
      index /= dims[axis];
      const int64_t last = std::max<int64_t>(dims[axis] - 1, 1);
      place += stride * (axis == 0 && dims.size() > 1 ? (first_item + at) % from[0]
                                                      : (at * (from[axis] - 1) + last / 2) / last);
    }
    if (RowLength(dims) > 1) return place;
    const auto row = numbers.begin() + place;
    return std::max_element(row, row + RowLength(from)) - numbers.begin();
  });
}

Tensor DrawBetweenExtremes(const Tensor& stored, const Dims& dims, Rng& rng) {
  Tensor tensor(stored.dtype(), dims);
  if (IsFloat(stored.dtype())) {
    const auto [low, high] = std::ranges::minmax(stored.ToDoubles());
    for (int64_t i = 0; i < tensor.size(); ++i) tensor.SetDouble(i, rng.Uniform(low, high));
  } else {
    const auto [low, high] = std::ranges::minmax(stored.ToInts());
    for (int64_t i = 0; i < tensor.size(); ++i) tensor.SetInt(i, rng.Int(low, high));
  }
  return tensor;
}

Tensor DrawStoredElements(const Tensor& stored, const Dims& dims, Rng& rng) {
  // Each column of a table may have a scale of its own.
  const bool is_table =
      dims.size() == 2 && dims[1] == stored.dims()[1] && stored.dims()[0] >= kFewestRowsOfATable;
  const int64_t columns = is_table ? dims[1] : 1;
  return PickElements(stored, dims, [&](int64_t index) {
    return rng.Int(0, stored.size() / columns - 1) * columns + index % columns;
  });
}

}  // namespace

bool LooksLikeAMask(const Tensor& stored) {
  if (!HasRealElements(stored)) return false;
  constexpr int kMostChangesInARow = 2;
  std::set<double> others;
  bool has_zero = false;
  for (int64_t i = 0, changes = 0; i < stored.size(); ++i) {
    const double number = stored.GetDouble(i);
    if (number != 0 && number != 1 && !(number < 0)) return false;
    has_zero |= number == 0;
    if (number != 0) others.insert(number);
    changes = i % RowLength(stored.dims()) == 0 ? 0 : changes + (number != stored.GetDouble(i - 1));
    if (others.size() > 1 || changes > kMostChangesInARow) return false;
  }
  return has_zero || others.contains(1);
}

bool LooksLikePositions(const Tensor& stored) {
  if (!IsInteger(stored.dtype()) || stored.size() == 0 || LooksLikeAMask(stored)) return false;
  int64_t steps = 0;
  int64_t steps_of_one = 0;
  for (int64_t i = 0; i < stored.size(); ++i) {
    if (stored.GetInt(i) < 0 || stored.GetInt(i) > INT32_MAX) return false;
    if (i % RowLength(stored.dims()) == 0) continue;
    ++steps;
    steps_of_one += stored.GetInt(i) == stored.GetInt(i - 1) + 1;
  }
  return 2 * steps_of_one > steps;
}

DrawTensor PositionsLike(const Tensor& stored, int64_t shift) {
  return [=](const Dims& dims, Rng&) {
    const Dims numbers = stored.ToInts();
    const int64_t lowest = std::ranges::min(numbers);
    const int64_t stored_length = RowLength(stored.dims());
    const int64_t length = RowLength(dims);
    Tensor tensor(stored.dtype(), dims);
    for (int64_t start = 0; start < tensor.size(); start += length) {
      // Padding interrupts the count, so the highest position says where the row starts.
      const auto row = numbers.begin() + start / length * stored_length % stored.size();
      const int64_t highest = *std::max_element(row, row + stored_length);
      const int64_t first = std::max(lowest, highest - stored_length + 1) + shift;
      for (int64_t i = 0; i < length; ++i)
        tensor.SetInt(start + i, std::max<int64_t>(first, 0) + i);
    }
    return tensor;
  };
}

DrawTensor LengthsLike(const Tensor& stored, int64_t from, int64_t to) {
  return [=](const Dims& dims, Rng&) {
    Tensor tensor(stored.dtype(), dims);
    for (int64_t i = 0; i < tensor.size(); ++i)
      tensor.SetDouble(i, std::ceil(stored.GetDouble(i % stored.size()) * to / from));
    return tensor;
  };
}

DrawTensor ElementsLike(const Tensor& stored) {
  if (stored.size() == 0) return nullptr;
  if (LooksLikeAMask(stored))
    return [=](const Dims& dims, Rng&) { return StretchMask(stored, dims); };
  bool goes_by_range = HasRealElements(stored);
  if (IsFloat(stored.dtype())) {
    const std::vector<double> numbers = stored.ToDoubles();
    if (std::ranges::count(numbers, numbers[0]) == stored.size()) return nullptr;
    goes_by_range = stored.size() < kFewestForADistribution &&
                    std::ranges::all_of(numbers, [](double n) { return std::fabs(n) < 1e300; });
  }
  return std::bind_front(goes_by_range ? DrawBetweenExtremes : DrawStoredElements, stored);
}

}  // namespace assay
