// Shows the interpreter's values to the functions of an operator's record.
#ifndef ASSAY_BACKENDS_REFERENCE_OPERANDS_H_
#define ASSAY_BACKENDS_REFERENCE_OPERANDS_H_

#include <span>
#include <vector>

#include "assay/backends/reference/array.h"
#include "assay/operator/node_values.h"

namespace assay::reference {

inline bool IsFloatArray(const Datum& datum) {
  return datum.is_array() && IsFloat(datum.array().dtype());
}

// The operand is valid until the datum is changed.
inline operators::Operand OperandOf(const Datum& datum) {
  if (!datum.is_array()) return {};
  return {datum.array().dtype(), datum.array().held()};
}

inline std::vector<operators::Operand> OperandsOf(std::span<const Datum> data) {
  std::vector<operators::Operand> operands;
  operands.reserve(data.size());
  for (const Datum& datum : data) operands.push_back(OperandOf(datum));
  return operands;
}

}  // namespace assay::reference

#endif  // ASSAY_BACKENDS_REFERENCE_OPERANDS_H_
