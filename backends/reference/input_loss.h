// The digits of an input that a fused kernel may lose, beyond what the nodes of its body may.
#ifndef ASSAY_BACKENDS_REFERENCE_INPUT_LOSS_H_
#define ASSAY_BACKENDS_REFERENCE_INPUT_LOSS_H_

#include <optional>
#include <span>

#include "assay/backends/reference/array.h"
#include "assay/ir/graph.h"

namespace assay::reference {

struct InputLoss {
  size_t input;
  // Each element of that input may be off by this much.
  Array sizes;
};

// Only two operators have one: MatMulNBits with an `accuracy_level`, and FusedConv with a summand.
std::optional<InputLoss> AllowedInputLoss(const Node& node, std::span<const Datum> inputs);

}  // namespace assay::reference

#endif  // ASSAY_BACKENDS_REFERENCE_INPUT_LOSS_H_
