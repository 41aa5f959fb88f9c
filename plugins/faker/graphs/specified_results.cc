#include "assay/faker/graphs/specified_results.h"

#include <algorithm>

#include "assay/base/error.h"
#include "assay/operator/record.h"

namespace assay::graphs {
namespace {

using operators::Empty;
using operators::Need;
using operators::NodeValues;
using operators::Operand;

bool IsEmptyTensor(const Operand& operand) { return operand.is_tensor() && operand.size() == 0; }

void NeedNothingUnspecified(const operators::Unspecified& rules, const NodeValues& values) {
  Need(!rules.orders_numbers || !rules.orders_numbers(values.node) ||
           std::ranges::none_of(values.inputs, &Operand::HasNan),
       "numbers that have an order");
  if ((rules.all && rules.all(values)) || (rules.elements && !rules.elements(values).empty()))
    throw InvalidInput("its result is unspecified if ", rules.when);
}

}  // namespace

double Magnitude(const Tensor& tensor) { return Operand(tensor).Magnitude(); }

void NeedSpecifiedResult(const Node& node, std::span<const Tensor> inputs, const Tensor& output) {
  if (!operators::FindRecord(node.qualified_op()) || inputs.empty()) return;
  const operators::OperatorRecord& record = operators::RecordOf(node);
  const operators::Fuzzing& rules = record.fuzzing;
  const std::vector<Operand> operands(inputs.begin(), inputs.end());
  const NodeValues values{node, operands, Operand(output)};
  if (IsEmptyTensor(values.output)) {
    Need(rules.empty != Empty::kNever, "elements");
  } else if (IsEmptyTensor(values[0])) {
    Need(rules.empty == Empty::kAllowed, "elements");
  }
  Need(!rules.floats_only || IsFloat(values[0].dtype()), "floats");
  if (node.domain.empty() && node.opset < 11) {
    for (const int64_t axis : node.Get<Dims>("axes", {values.Int("axis")}))
      Need(axis >= 0, "opset 11 for a negative axis");
  }
  NeedNothingUnspecified(record.unspecified, values);
  if (rules.needs) rules.needs(values);
}

}  // namespace assay::graphs
