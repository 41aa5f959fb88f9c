// What a graph's operators demand of its inputs, so that faked ones mean something.
#ifndef ASSAY_FAKER_INPUT_LIMITS_H_
#define ASSAY_FAKER_INPUT_LIMITS_H_

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "assay/ir/graph.h"

namespace assay {

struct InputLimits {
  // It goes into a logarithm or a root, say.
  bool positive = false;
  // It is a divisor.
  bool nonzero = false;
  // It is an index, a shift or a length: from 0, or from 1 if it is positive, up to this.
  std::optional<int64_t> below;
  // A size or a number of steps may follow from it, so large numbers could take all memory or time.
  bool decides_size = false;
};

// Returns the limits of each input. It follows each one through the operators that only move or
// convert its elements. It uses the types that the graph has, so infer them first.
std::map<std::string, InputLimits> FindInputLimits(const Graph& graph);

}  // namespace assay

#endif  // ASSAY_FAKER_INPUT_LIMITS_H_
