// Finds a range of inputs that reaches each side of a Clip, and of other piecewise functions.
#ifndef ASSAY_FAKER_KINKS_H_
#define ASSAY_FAKER_KINKS_H_

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "assay/faker/other_ranges.h"
#include "assay/ir/graph.h"
#include "assay/ir/value.h"

namespace assay {

struct KinkRange {
  OtherRange range;
  // These inputs lead to the kinks, and are to be drawn from the range.
  std::set<std::string> inputs;
};

// Returns one value for each of the graph's inputs.
using DrawWith = std::function<std::vector<Value>(const KinkRange& range)>;

// Runs the start of the graph, up to its first few such functions, on ever wider ranges for the
// inputs of `free`. Returns the first that reaches the most pieces, unless that is the usual one.
// It uses the types that the graph has.
std::optional<KinkRange> FindKinkRange(const Graph& graph, const std::set<std::string>& free,
                                       const DrawWith& draw);

}  // namespace assay

#endif  // ASSAY_FAKER_KINKS_H_
