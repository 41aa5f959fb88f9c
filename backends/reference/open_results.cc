#include "assay/backends/reference/open_results.h"

#include <cmath>

#include "assay/backends/reference/kernels/arithmetic.h"
#include "assay/backends/reference/operands.h"
#include "assay/ir/float_format.h"

namespace assay::reference {

long double OpenResults::Guess(DType dtype) {
  const bool is_float = IsFloat(dtype);
  switch (guess_ % 6) {
    case 0:
      return is_float ? -LargestFinite(dtype) : Lowest(dtype);
    case 1:
      return is_float ? LargestFinite(dtype) : Highest(dtype);
    case 2:
      return 0;
    case 3:
      return is_float ? NAN : 1;
    default:
      return is_float ? rng_.Uniform(-2, 2) : static_cast<double>(rng_.Int(0, 3));
  }
}

void OpenResults::Replace(Datum& datum, const Ints& places) {
  if (places.empty()) return;
  met_ = true;
  if (guess_ < 0) return;
  Array guessed = datum.array().Clone();
  for (const int64_t place : places) guessed.SetNumber(place, Guess(guessed.dtype()));
  guessed.Wrap();
  datum.Replace(std::move(guessed));
}

void OpenResults::Before(const Node& node, const operators::Unspecified& unspecified,
                         std::span<Datum> inputs) {
  if (!unspecified.orders_numbers || !unspecified.orders_numbers(node)) return;
  for (Datum& input : inputs) {
    if (!IsFloatArray(input)) continue;
    const auto x = input.array().reals();
    Replace(input,
            operators::IndicesWhere(std::ssize(x), [&](int64_t i) { return std::isnan(x[i]); }));
  }
}

void OpenResults::After(const FinishedNode& finished, const operators::ErrorBound& bound) {
  const operators::Unspecified& unspecified = finished.record.unspecified;
  if (!bound.loses_variance && !unspecified.all && !unspecified.elements) return;
  const std::vector<operators::Operand> inputs = OperandsOf(finished.inputs);
  const bool all =
      bound.loses_variance || (unspecified.all && unspecified.all({finished.node, inputs}));
  for (Datum& output : finished.outputs) {
    if (!output.is_array()) continue;
    if (all) {
      Replace(output, Iota(output.array().size()));
    } else if (unspecified.elements) {
      Replace(output, unspecified.elements({finished.node, inputs, OperandOf(output)}));
    }
  }
}

}  // namespace assay::reference
