#include "assay/run/deviation.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>
#include <random>

#include "assay/base/text.h"
#include "assay/ir/float_format.h"
#include "assay/onnx/randomness.h"

namespace assay {
namespace {

// With fewer wrong elements, an output may repeat one value by chance.
constexpr int64_t kFewestConstantElements = 4;

// Two tensors of numbers or two of strings, with equally many elements.
struct ComparedTensors {
  std::string output;
  Tensor expected;
  Tensor actual;
  // It is absent where the checker derives its own bounds from the oracle.
  std::optional<Tolerance> tolerance;
  double typical_size = 1;

  // An element near zero is measured against its neighbours, or any noise would be a huge error.
  double ScaleAt(double wanted) const { return std::max(std::fabs(wanted), typical_size); }

  // It is infinite if the two differ and one of them is not finite.
  double RelativeError(double wanted, double got) const {
    if (wanted == got || (std::isnan(wanted) && std::isnan(got))) return 0;
    if (!std::isfinite(wanted) || !std::isfinite(got))
      return std::numeric_limits<double>::infinity();
    // The limit that a rule gets from it is a multiple, and must be finite.
    return std::min(std::fabs(got - wanted) / ScaleAt(wanted), 1e300);
  }
};

// A mean of errors that are each cut off at 1, so that a few outliers cannot rule it.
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

// A geometric mean is not ruled by a few huge elements, and needs no copy as a median would.
double GeometricMeanSize(const Tensor& tensor) {
  double sum = 0;
  double count = 0;
  for (int64_t i = 0; i < tensor.size(); ++i) {
    const double number = tensor.GetDouble(i);
    if (number == 0 || !std::isfinite(number)) continue;
    sum += std::log(std::fabs(number));
    ++count;
  }
  return count > 0 ? std::exp(sum / count) : 1;
}

bool HasStrings(const Tensor& tensor) { return tensor.dtype() == DType::kString; }

double LargestError(const ComparedTensors& pair) {
  double largest = 0;
  for (int64_t i = 0; i < pair.expected.size(); ++i) {
    largest =
        std::max(largest, pair.RelativeError(pair.expected.GetDouble(i), pair.actual.GetDouble(i)));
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

// The relative error up to which a float is right, in a cell with this largest error.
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
  const int64_t size = pair.expected.size();
  const bool floats = IsFloat(pair.expected.dtype());
  std::minstd_rand random;
  int64_t wrong_elements = 0;
  for (int64_t i = 0; i < size; ++i) {
    const double wanted = pair.expected.GetDouble(i);
    const double got = pair.actual.GetDouble(i);
    const double error = pair.RelativeError(wanted, got);
    const bool wrong = floats ? error > 0 && (std::isinf(error) ||
                                              error > AllowedError(pair, wanted, largest_error))
                              : error > 0 || pair.expected.GetInt(i) != pair.actual.GetInt(i);
    if (wrong) {
      ++wrong_elements;
      deviation.non_finite += !std::isfinite(got);
      if (std::isfinite(error)) deviation.error = std::max(deviation.error, error);
    }
    tally.actual.AddUnlessTrivial(wrong ? error : 0, wanted);
    tally.zeros.AddUnlessTrivial(pair.RelativeError(wanted, 0), wanted);
    const double other = pair.expected.GetDouble(static_cast<int64_t>(random()) % size);
    tally.shuffled.AddUnlessTrivial(pair.RelativeError(wanted, other), wanted);
  }
  deviation.elements += size;
  deviation.wrong_elements += wrong_elements;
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
  if (actual == nullptr || HasStrings(*actual)) return;
  const bool has_numbers = expected != nullptr && !HasStrings(*expected);
  if (!has_numbers || CountNonFinite(*expected) == 0)
    deviation.non_finite += CountNonFinite(*actual);
  deviation.constant |= has_numbers && actual->size() >= kFewestConstantElements &&
                        IsConstant(*actual) && !IsConstant(*expected);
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

Deviation MeasureDeviation(const CaseData& data,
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
        if (a && b && a->size() == b->size() && HasStrings(*a) == HasStrings(*b)) {
          pairs.push_back({printable, *a, *b, tolerance});
        } else {
          TallyUnpaired(a, b, tally);
        }
      }
    }
  }

  for (ComparedTensors& pair : pairs) {
    if (HasStrings(pair.expected)) continue;
    pair.typical_size = GeometricMeanSize(pair.expected);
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
