// Products of matrices, and Fourier transforms.
#include <algorithm>
#include <map>

#include "assay/base/text.h"
#include "assay/operator/families.h"

namespace assay::operators {
namespace {

ErrorBound MatMulBound(const NodeValues& values) { return SumOfProducts(values.Extent(0, -1)); }

ErrorBound GemmBound(const NodeValues& values) {
  return SumOfProducts(values.SizeOfAxis(values.Int("transA") != 0 ? 0 : 1));
}

// Returns the product of the sizes of the axes that the result lacks.
double EinsumTerms(const NodeValues& values) {
  std::string equation = values.Text("equation", "");
  std::erase(equation, ' ');
  const size_t arrow = equation.find("->");
  const std::string left = equation.substr(0, arrow);
  const std::vector<std::string> operands = Split(left, ',');
  // The axes of an ellipsis count as one, under the label '.'.
  std::map<char, double> sizes;
  for (size_t input = 0; input < operands.size(); ++input) {
    std::string labels = operands[input];
    if (const size_t dots = labels.find("..."); dots != std::string::npos) labels.erase(dots, 2);
    int64_t axis = 0;
    for (const char label : labels) {
      const int64_t count = label == '.' ? values[input].rank() + 1 - std::ssize(labels) : 1;
      sizes[label] = std::max(sizes[label], values.Extent(input, axis, axis + count));
      axis += count;
    }
  }
  double terms = 1;
  for (const auto& [label, size] : sizes) {
    const bool stays = arrow == std::string::npos
                           ? label == '.' || std::ranges::count(left, label) == 1
                           : equation.find(label, arrow) != std::string::npos;
    if (!stays) terms *= size;
  }
  return terms;
}

ErrorBound EinsumBound(const NodeValues& values) { return SumOfProducts(EinsumTerms(values)); }

ErrorBound DeterminantBound(const NodeValues& values) { return FunctionOf(values.Extent(0, 1)); }

// ONNX defines a transform with angles of up to a turn for each element, which are rounded as they
// are. The signal may be padded to a length that an input gives.
ErrorBound TransformBound(const NodeValues& values, size_t length_input, double usual_length) {
  const Operand given = values[length_input];
  ErrorBound bound = FunctionOf(values.Extent(0, 1));
  bound.of_largest = kLibraryError + 4 * (given.size() == 1 ? given.Real(0) : usual_length);
  return bound;
}

ErrorBound DftBound(const NodeValues& values) {
  return TransformBound(values, 1, values.LongestAxis());
}

ErrorBound StftBound(const NodeValues& values) {
  const bool has_window = IsFloat(values[2].dtype());
  return TransformBound(values, 3, has_window ? values.Extent(2, 0) : values.LongestAxis());
}

double MatrixFanIn(const Node& node, size_t input, const Dims& weight) {
  const bool transposed = node.Get<int64_t>(input == 0 ? "transA" : "transB", 0) != 0;
  return static_cast<double>(weight[weight.size() - ((input == 0) == transposed ? 2 : 1)]);
}

void NeedFloatsToScale(const NodeValues& values) {
  Need(IsFloat(values[0].dtype()) || (!values.node.Has("alpha") && !values.node.Has("beta")),
       "floats to scale");
}

constexpr OperatorRecord kProductRecords[] = {
    {.op = "DFT", .bound = DftBound, .inputs = {.first_size = 1}},
    {.op = "Det", .bound = DeterminantBound},
    {.op = "Einsum", .bound = EinsumBound, .fuzzing = {.overflow = Overflow::kInSum}},
    {.op = "Gemm",
     .bound = GemmBound,
     .weights = {.constants = Constants::kFactors, .fan_in = MatrixFanIn},
     .fuzzing = {.empty = Empty::kAllowed,
                 .overflow = Overflow::kInSum,
                 .needs = NeedFloatsToScale,
                 .broadcasts = Broadcasts::kLastInput,
                 .may_change_constants = true}},
    {.op = "MatMul",
     .bound = MatMulBound,
     .weights = {.constants = Constants::kFactors,
                 .fan_in = MatrixFanIn,
                 .spread = Spread::kAverage},
     .fuzzing = {.empty = Empty::kAllowed,
                 .overflow = Overflow::kInSum,
                 .may_swap_inputs = true,
                 .may_change_constants = true}},
    {.op = "MatMulInteger", .bound = IntegerProduct},
    {.op = "QLinearMatMul",
     .bound = RequantizedProduct,
     .unspecified = {.when = "a scale is 0", .all = HasScaleOfZero},
     .fuzzing = {.needs = NeedPlainScales}},
    {.op = "STFT", .bound = StftBound, .inputs = {.first_size = 1}},
};

}  // namespace

std::span<const OperatorRecord> ProductRecords() { return kProductRecords; }

}  // namespace assay::operators
