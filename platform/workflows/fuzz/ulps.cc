#include "assay/workflows/fuzz/ulps.h"

#include <algorithm>
#include <cmath>

#include "assay/base/str_cat.h"
#include "assay/base/text.h"
#include "assay/ir/float_format.h"

namespace assay {

double WorstUlps(const Tensor& actual, const Tensor& expected) {
  const DType dtype = expected.dtype();
  const double smallest = DecodeFloat(dtype, 1);
  double worst = 0;
  for (int64_t i = 0; i < expected.size(); ++i) {
    const double got = actual.GetDouble(i);
    const double wanted = expected.GetDouble(i);
    if (got == wanted || (std::isnan(got) && std::isnan(wanted))) continue;
    if (!std::isfinite(got) || !std::isfinite(wanted)) return INFINITY;
    const double spacing = wanted == 0 ? 0 : std::ldexp(Epsilon(dtype), std::ilogb(wanted));
    worst = std::max(worst, std::abs(got - wanted) / std::max(spacing, smallest));
  }
  return worst;
}

void MeasureUlps(const DetailedResult& cell, int64_t graph_number, UlpTable& table) {
  if (cell.outputs.empty() || !cell.oracle_outputs.at(0)) return;
  const Result& result = cell.result;
  const std::vector<Value>& actual = cell.outputs[0];
  const std::vector<Value>& expected = *cell.oracle_outputs[0];
  for (size_t i = 0; i < std::min(actual.size(), expected.size()); ++i) {
    const Type type = TypeOf(expected[i]);
    if (!type.is_tensor() || !IsFloat(type.dtype) || TypeOf(actual[i]) != type) continue;
    table.Add({Printable(OneLine(StrJoin(result.facts.operators, "+"))), ToString(type.dtype),
               result.cell.mode.backend.name + (result.simulated ? " (simulated)" : ""),
               result.cell.mode.level},
              {1, WorstUlps(actual[i].tensor(), expected[i].tensor()), graph_number});
  }
}

}  // namespace assay
