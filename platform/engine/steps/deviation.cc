#include "assay/engine/steps/deviation.h"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <limits>
#include <map>
#include <utility>

#include "assay/base/random.h"
#include "assay/base/text.h"
#include "assay/ir/float_format.h"
#include "assay/onnx/randomness.h"

namespace assay {
namespace {

// With fewer wrong elements, an output may repeat one value by chance.
constexpr int64_t kFewestConstantElements = 4;

// Both tensors hold numbers, or both hold strings.
struct ComparedTensors {
  std::string output;
  Tensor expected;
  Tensor actual;
  // It is absent where the checker derives its own bounds from the oracle.
  std::optional<Tolerance> tolerance;
  double typical_size = 1;

  // Tensors of different sizes are compared where both have elements: by their indices if the
  // ranks agree, and otherwise from the start.
  bool ComparesByIndices() const {
    return expected.size() != actual.size() && expected.dims().size() == actual.dims().size();
  }

  int64_t size() const {
    if (!ComparesByIndices()) return std::min(expected.size(), actual.size());
    int64_t size = 1;
    for (size_t axis = 0; axis < expected.dims().size(); ++axis)
      size *= std::min(expected.dims()[axis], actual.dims()[axis]);
    return size;
  }

  // Returns where the compared element with this number is in `expected` and in `actual`.
  std::pair<int64_t, int64_t> Places(int64_t number) const {
    if (!ComparesByIndices()) return {number, number};
    std::pair<int64_t, int64_t> places = {0, 0};
    int64_t expected_stride = 1;
    int64_t actual_stride = 1;
    for (size_t axis = expected.dims().size(); axis-- > 0;) {
      const int64_t common = std::min(expected.dims()[axis], actual.dims()[axis]);
      places.first += number % common * expected_stride;
      places.second += number % common * actual_stride;
      number /= common;
      expected_stride *= expected.dims()[axis];
      actual_stride *= actual.dims()[axis];
    }
    return places;
  }

  // An element near zero is measured against its neighbours, or any noise would be a huge error.
  double ScaleAt(double wanted) const { return std::max(std::fabs(wanted), typical_size); }

  // The error is infinite if the two differ and one of them is not finite.
  double RelativeError(double wanted, double got) const {
    if (wanted == got || (std::isnan(wanted) && std::isnan(got))) return 0;
    if (!std::isfinite(wanted) || !std::isfinite(got))
      return std::numeric_limits<double>::infinity();
    // The limit that a rule gets from it is a multiple, and must be finite.
    return std::min(std::fabs(got - wanted) / ScaleAt(wanted), 1e300);
  }
};

// Each error is capped at 1, so that a few outliers cannot dominate the mean.
class MeanError {
 public:
  void Add(double error, int64_t count = 1) {
    sum_ += std::min(error, 1.0) * static_cast<double>(count);
    count_ += count;
  }

  // A right zero or infinity is left out, or a sparse or masked output could never be far off.
  void AddUnlessTrivial(double error, double wanted) {
    if (error > 0 || (wanted != 0 && std::isfinite(wanted))) Add(error);
  }

  double value() const { return count_ > 0 ? sum_ / static_cast<double>(count_) : 0; }

 private:
  double sum_ = 0;
  int64_t count_ = 0;
};

struct OutputTally {
  OutputDeviation deviation;
  MeanError actual;
  MeanError zeros;
  MeanError shuffled;
};

// These sums are over the elements that have the same binary exponent.
struct SizeSums {
  double count = 0;
  double logarithms = 0;
  double squares = 0;
};

// A mask such as -1e9 is a narrow band of large sizes, far above the next smaller one.
void DropMasks(std::map<int, SizeSums>& by_exponent) {
  constexpr int kSmallestMask = 9;
  constexpr int kWidestBand = 3;
  constexpr int kNarrowestGap = 4;
  while (!by_exponent.empty()) {
    const auto band = by_exponent.upper_bound(by_exponent.rbegin()->first - kWidestBand);
    if (band == by_exponent.begin() || band->first < kSmallestMask ||
        band->first - std::prev(band)->first < kNarrowestGap)
      return;
    by_exponent.erase(band, by_exponent.end());
  }
}

// A few huge elements would dominate the root mean square, and many tiny ones, as after a softmax,
// the geometric mean. So this returns the number between the two that is nearest to 1.
double TypicalSize(const Tensor& tensor) {
  std::map<int, SizeSums> by_exponent;
  for (int64_t i = 0; i < tensor.size(); ++i) {
    const double number = tensor.GetDouble(i);
    if (number == 0 || !std::isfinite(number)) continue;
    SizeSums& sums = by_exponent[std::ilogb(number)];
    ++sums.count;
    sums.logarithms += std::log(std::fabs(number));
    sums.squares += number * number;
  }
  DropMasks(by_exponent);
  SizeSums all;
  for (const auto& [exponent, sums] : by_exponent) {
    all.count += sums.count;
    all.logarithms += sums.logarithms;
    all.squares += sums.squares;
  }
  if (all.count == 0) return 1;
  return std::max(std::exp(all.logarithms / all.count),
                  std::min(std::sqrt(all.squares / all.count), 1.0));
}

bool HasStrings(const Tensor& tensor) { return tensor.dtype() == DType::kString; }

double LargestError(const ComparedTensors& pair) {
  double largest = 0;
  for (int64_t i = 0, size = pair.size(); i < size; ++i) {
    const auto [at, actual_at] = pair.Places(i);
    largest = std::max(
        largest, pair.RelativeError(pair.expected.GetDouble(at), pair.actual.GetDouble(actual_at)));
  }
  return largest;
}

bool IsConstant(const Tensor& tensor) {
  for (int64_t i = 1; i < tensor.size(); ++i) {
    const double first = tensor.GetDouble(0);
    const double number = tensor.GetDouble(i);
    if (number != first && !(std::isnan(number) && std::isnan(first))) return false;
  }
  return true;
}

int64_t CountNonFinite(const Tensor& tensor) {
  int64_t count = 0;
  for (int64_t i = 0; i < tensor.size(); ++i) count += !std::isfinite(tensor.GetDouble(i));
  return count;
}

// Returns the relative error up to which a float is right, in a cell with this largest error.
double AllowedError(const ComparedTensors& pair, double wanted, double largest_error) {
  const DType dtype = pair.expected.dtype();
  const double epsilon = Epsilon(dtype);
  double allowed = Bits(dtype) > 16 ? 256 * epsilon : Bits(dtype) == 16 ? 8 * epsilon : 0;
  if (const std::optional<Tolerance>& given = pair.tolerance) {
    allowed = (given->atol + (given->rtol + given->ulps * epsilon) * std::fabs(wanted)) /
              pair.ScaleAt(wanted);
  }
  // A checker may be stricter than the tolerance, so errors near the largest one count too.
  return std::min(allowed, std::max(largest_error / 4, 4 * epsilon));
}

void TallyNumbers(const ComparedTensors& pair, double largest_error, OutputTally& tally) {
  OutputDeviation& deviation = tally.deviation;
  const int64_t size = pair.size();
  const bool floats = IsFloat(pair.expected.dtype());
  Rng random(0);
  int64_t wrong_elements = 0;
  int64_t compared_non_finite = 0;
  for (int64_t i = 0; i < size; ++i) {
    const auto [at, actual_at] = pair.Places(i);
    const double wanted = pair.expected.GetDouble(at);
    const double got = pair.actual.GetDouble(actual_at);
    const double error = pair.RelativeError(wanted, got);
    const bool wrong =
        floats
            ? error > 0 && (std::isinf(error) || error > AllowedError(pair, wanted, largest_error))
            : error > 0 || pair.expected.GetInt(at) != pair.actual.GetInt(actual_at);
    compared_non_finite += !std::isfinite(got);
    if (wrong) {
      ++wrong_elements;
      deviation.non_finite += !std::isfinite(got);
      if (std::isfinite(error)) deviation.error = std::max(deviation.error, error);
    }
    tally.actual.AddUnlessTrivial(wrong ? error : 0, wanted);
    tally.zeros.AddUnlessTrivial(pair.RelativeError(wanted, 0), wanted);
    const double other = pair.expected.GetDouble(random.Int(0, size - 1));
    tally.shuffled.AddUnlessTrivial(pair.RelativeError(wanted, other), wanted);
  }
  // An element that is missing or extra is wrong.
  const int64_t unpaired = std::max(pair.expected.size(), pair.actual.size()) - size;
  for (MeanError* mean : {&tally.actual, &tally.zeros, &tally.shuffled}) mean->Add(1, unpaired);
  if (size < pair.actual.size() && CountNonFinite(pair.expected) == 0)
    deviation.non_finite += CountNonFinite(pair.actual) - compared_non_finite;
  deviation.elements += size + unpaired;
  deviation.wrong_elements += wrong_elements + unpaired;
  deviation.constant |= wrong_elements >= kFewestConstantElements && IsConstant(pair.actual) &&
                        !IsConstant(pair.expected);
}

void TallyStrings(const ComparedTensors& pair, OutputTally& tally) {
  for (int64_t i = 0; i < pair.expected.size(); ++i) {
    const bool wrong =
        pair.expected.elements<std::string>()[i] != pair.actual.elements<std::string>()[i];
    tally.deviation.wrong_elements += wrong;
    tally.actual.Add(wrong ? 1 : 0);
  }
  tally.deviation.elements += pair.expected.size();
}

// Where elements cannot be paired, all of them are wrong. Either tensor may be null.
void TallyUnpaired(const Tensor* expected, const Tensor* actual, OutputTally& tally) {
  OutputDeviation& deviation = tally.deviation;
  const int64_t size = std::max(expected ? expected->size() : 0, actual ? actual->size() : 0);
  deviation.elements += size;
  deviation.wrong_elements += size;
  tally.actual.Add(1, size);
  deviation.constant |= size > 0 && (actual == nullptr || actual->size() == 0);
  if (actual == nullptr || HasStrings(*actual)) return;
  const bool has_numbers = expected != nullptr && !HasStrings(*expected);
  if (!has_numbers || CountNonFinite(*expected) == 0)
    deviation.non_finite += CountNonFinite(*actual);
  deviation.constant |= has_numbers && actual->size() >= kFewestConstantElements &&
                        IsConstant(*actual) && !IsConstant(*expected);
}

bool CanBeCompared(const Tensor& expected, const Tensor& actual) {
  if (HasStrings(expected) != HasStrings(actual)) return false;
  return expected.size() == actual.size() || (!HasStrings(actual) && actual.size() > 0);
}

TensorList TensorsIn(const Value& value) {
  if (value.is_tensor()) return {value.tensor()};
  return value.is_sequence() ? value.sequence() : TensorList();
}

TensorList RealTensorsIn(const Value& value) {
  TensorList tensors = TensorsIn(value);
  for (Tensor& tensor : tensors) tensor = tensor.Parts();
  return tensors;
}

bool HaveSameShape(const Value& expected, const Value& actual) {
  const auto same = [](const Tensor& a, const Tensor& b) {
    return a.dtype() == b.dtype() && a.dims() == b.dims();
  };
  return expected.is_tensor() == actual.is_tensor() && expected.is_none() == actual.is_none() &&
         std::ranges::equal(TensorsIn(expected), TensorsIn(actual), same);
}

std::map<std::string, std::string> RandomValuesOf(const Graph& graph, const DataSet& set) {
  std::vector<Value> inputs;
  for (const std::optional<Value>& input : set.inputs) inputs.push_back(input.value_or(Value()));
  return RandomValues(graph, NamedInputs(graph, inputs));
}

}  // namespace

Deviation MeasureDeviation(const Case& data,
                           const std::vector<std::optional<std::vector<Value>>>& oracle_outputs,
                           const std::vector<std::vector<Value>>& actual) {
  const Graph& graph = data.model.graph();
  std::map<std::string, OutputTally> tallies;
  std::vector<ComparedTensors> pairs;
  double largest_error = 0;
  for (size_t index = 0; index < actual.size(); ++index) {
    const DataSet& set = data.data_sets[index];
    const auto& expected = set.outputs ? set.outputs : oracle_outputs[index];
    const std::optional<Tolerance> tolerance =
        set.outputs ? data.tolerance.value_or(Tolerance()) : data.tolerance;
    const std::map<std::string, std::string> random = RandomValuesOf(graph, set);
    for (size_t k = 0; k < graph.outputs.size(); ++k) {
      const std::string& name = graph.outputs[k];
      const std::string printable = Printable(name);
      OutputTally& tally = tallies[printable];
      const Value got = k < actual[index].size() ? actual[index][k] : Value();
      const bool comparable = expected && k < expected->size() && !random.contains(name);
      if (actual[index].size() != graph.outputs.size() ||
          (comparable ? !HaveSameShape((*expected)[k], got) : !Conforms(got, graph.TypeOf(name)))) {
        tally.deviation.wrong_shape = true;
        // The shape explains the failure, so errors within the tolerance are not its cause.
        largest_error = std::numeric_limits<double>::infinity();
      } else if (!comparable) {
        continue;
      }
      const TensorList wanted = comparable ? RealTensorsIn((*expected)[k]) : TensorList();
      const TensorList items = RealTensorsIn(got);
      for (size_t i = 0; i < std::max(wanted.size(), items.size()); ++i) {
        const Tensor* a = i < wanted.size() ? &wanted[i] : nullptr;
        const Tensor* b = i < items.size() ? &items[i] : nullptr;
        if (a && b && CanBeCompared(*a, *b)) {
          pairs.push_back({printable, *a, *b, tolerance});
        } else {
          TallyUnpaired(a, b, tally);
        }
      }
    }
  }

  for (ComparedTensors& pair : pairs) {
    if (HasStrings(pair.expected)) continue;
    pair.typical_size = TypicalSize(pair.expected);
    largest_error = std::max(largest_error, LargestError(pair));
  }
  for (const ComparedTensors& pair : pairs) {
    if (HasStrings(pair.expected)) {
      TallyStrings(pair, tallies[pair.output]);
    } else {
      TallyNumbers(pair, largest_error, tallies[pair.output]);
    }
  }

  Deviation deviation{.measured = true};
  for (const auto& [name, tally] : tallies) {
    if (!tally.deviation.wrong_shape && tally.deviation.wrong_elements == 0) continue;
    OutputDeviation& output = deviation.outputs.emplace_back(tally.deviation);
    output.name = name;
    output.mean_error = tally.actual.value();
    output.zeros_error = tally.zeros.value();
    output.shuffled_error = tally.shuffled.value();
  }
  return deviation;
}

}  // namespace assay
