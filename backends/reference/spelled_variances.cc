#include "assay/backends/reference/spelled_variances.h"

#include <cmath>

#include "assay/backends/reference/operands.h"

namespace assay::reference {

void SpelledVariances::Follow(const Node& node, std::span<const Datum> outputs,
                              operators::ErrorBound& bound) {
  if (!node.domain.empty() || outputs.empty() || !IsFloatArray(outputs[0])) return;
  const auto part = [&](size_t input, Stage stage) -> const Part* {
    const auto found = parts_.find(node.inputs[input]);
    return found != parts_.end() && found->second.stage == stage ? &found->second : nullptr;
  };
  const std::string& result = node.outputs[0];
  if (node.op == "Cast" && parts_.contains(node.inputs[0])) {
    parts_[result] = parts_.at(node.inputs[0]);
  } else if (node.op == "Sub" && part(1, kMean)) {
    parts_[result] = {kDeviation, part(1, kMean)->squared_mean};
  } else if (node.op == "Pow" || (node.op == "Mul" && node.inputs[0] == node.inputs[1])) {
    parts_[result] = {kSquare, part(0, kDeviation) ? part(0, kDeviation)->squared_mean : 0};
  } else if (node.op == "ReduceMean" && part(0, kSquare)) {
    bound.even_at_zero = part(0, kSquare)->squared_mean * (2 + std::sqrt(bound.terms) / 2);
    parts_[result] = {kVariance, 0};
  } else if (node.op == "ReduceMean") {
    parts_[result] = {kMean, std::pow(OperandOf(outputs[0]).LargestFiniteMagnitude(), 2)};
  } else if (node.op == "Add" && (part(0, kVariance) || part(1, kVariance))) {
    // The epsilon becomes an attribute, which is a float32.
    bound = {.has_float32_step = true};
  }
}

}  // namespace assay::reference
