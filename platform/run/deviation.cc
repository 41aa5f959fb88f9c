#include "assay/run/deviation.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "assay/base/text.h"
#include "assay/ir/float_format.h"
#include "assay/onnx/randomness.h"

namespace assay {
namespace {

// Two real tensors of one type and shape.
struct ComparedTensors {
  std::string output;
  Tensor expected;
  Tensor actual;
  // It is absent where the checker derives its own bounds from the oracle.
  std::optional<Tolerance> tolerance;
  double typical_size = 1;

  // An element near zero is measured against its neighbours, or any noise would be a huge error.
  double ScaleAt(double wanted) const { return std::max(std::fabs(wanted), typical_size); }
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

double LargestError(const ComparedTensors& pair) {
  double largest = 0;
  for (int64_t i = 0; i < pair.expected.size(); ++i) {
    const double wanted = pair.expected.GetDouble(i);
    const double got = pair.actual.GetDouble(i);
    if (std::isfinite(wanted) && std::isfinite(got))
      largest = std::max(largest, std::fabs(got - wanted) / pair.ScaleAt(wanted));
  }
  // The limit that a rule gets from it is a multiple, and must be finite.
  return std::min(largest, 1e300);
}

// `deviation` must have its error already. Returns how many elements are wrong.
int64_t CountWrongFloats(const ComparedTensors& pair, Deviation& deviation) {
  const DType dtype = pair.expected.dtype();
  const double epsilon = Epsilon(dtype);
  const double rounding = Bits(dtype) > 16 ? 256 * epsilon : Bits(dtype) == 16 ? 8 * epsilon : 0;
  // A checker may be stricter than the tolerance, so errors near the largest one count too.
  const double near_largest = std::max(deviation.error / 4, 4 * epsilon);
  int64_t wrong = 0;
  for (int64_t i = 0; i < pair.expected.size(); ++i) {
    const double wanted = pair.expected.GetDouble(i);
    const double got = pair.actual.GetDouble(i);
    if (wanted == got || (std::isnan(wanted) && std::isnan(got))) continue;
    deviation.non_finite += !std::isfinite(got);
    const double scale = pair.ScaleAt(wanted);
    const double allowed = pair.tolerance
                               ? pair.tolerance->atol + pair.tolerance->rtol * std::fabs(wanted) +
                                     pair.tolerance->ulps * epsilon * std::fabs(wanted)
                               : rounding * scale;
    wrong += !std::isfinite(wanted) || !std::isfinite(got) ||
             std::fabs(got - wanted) > std::min(allowed, near_largest * scale);
  }
  return wrong;
}

int64_t CountUnequal(const Tensor& expected, const Tensor& actual) {
  int64_t unequal = 0;
  for (int64_t i = 0; i < expected.size(); ++i) {
    unequal += expected.dtype() == DType::kString
                   ? expected.elements<std::string>()[i] != actual.elements<std::string>()[i]
                   : expected.GetInt(i) != actual.GetInt(i);
  }
  return unequal;
}

TensorList TensorsIn(const Value& value) {
  if (value.is_tensor()) return {value.tensor()};
  return value.is_sequence() ? value.sequence() : TensorList();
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
  Deviation deviation{.measured = true};
  std::set<std::string> wrong_outputs;
  std::vector<ComparedTensors> pairs;
  for (size_t index = 0; index < actual.size(); ++index) {
    const DataSet& set = data.data_sets[index];
    if (actual[index].size() != graph.outputs.size()) {
      deviation.wrong_shape = true;
      continue;
    }
    const auto& expected = set.outputs ? set.outputs : oracle_outputs[index];
    const std::optional<Tolerance> tolerance =
        set.outputs ? data.tolerance.value_or(Tolerance()) : data.tolerance;
    const std::map<std::string, std::string> random = RandomValuesOf(graph, set);
    for (size_t k = 0; k < graph.outputs.size(); ++k) {
      const std::string& name = graph.outputs[k];
      const Value& got = actual[index][k];
      const bool comparable = expected && k < expected->size() && !random.contains(name);
      if (comparable ? !HaveSameShape((*expected)[k], got) : !Conforms(got, graph.TypeOf(name))) {
        deviation.wrong_shape = true;
        wrong_outputs.insert(Printable(name));
      } else if (comparable) {
        const TensorList wanted = TensorsIn((*expected)[k]);
        const TensorList items = TensorsIn(got);
        for (size_t i = 0; i < items.size(); ++i)
          pairs.push_back({name, wanted[i].Parts(), items[i].Parts(), tolerance});
      }
    }
  }
  for (const ComparedTensors& pair : pairs) deviation.elements += pair.expected.size();
  std::erase_if(pairs, [](const ComparedTensors& pair) { return pair.expected == pair.actual; });

  for (ComparedTensors& pair : pairs) {
    if (pair.expected.dtype() == DType::kString) continue;
    pair.typical_size = GeometricMeanSize(pair.expected);
    deviation.error = std::max(deviation.error, LargestError(pair));
  }
  for (const ComparedTensors& pair : pairs) {
    const int64_t wrong = IsFloat(pair.expected.dtype()) ? CountWrongFloats(pair, deviation)
                                                         : CountUnequal(pair.expected, pair.actual);
    deviation.wrong_elements += wrong;
    if (wrong > 0) wrong_outputs.insert(Printable(pair.output));
  }
  deviation.outputs.assign(wrong_outputs.begin(), wrong_outputs.end());
  return deviation;
}

}  // namespace assay
