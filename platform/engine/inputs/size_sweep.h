// The sizes that the option `sizes` gives a case, in the order in which they run.
#ifndef ASSAY_ENGINE_INPUTS_SIZE_SWEEP_H_
#define ASSAY_ENGINE_INPUTS_SIZE_SWEEP_H_

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "assay/engine/options/sequence_setting.h"
#include "assay/ir/graph.h"

namespace assay {

using SizesBySymbol = std::map<std::string, int64_t>;

// Returns each combination once, and then the first again, which a backend may still have a plan
// for. It returns nothing if only patterns are swept, and none matches. Throws if the inputs lack
// any other symbol.
std::vector<SizesBySymbol> ShuffledSizes(const SizeSweep& sweep, const Graph& graph, uint64_t seed);

}  // namespace assay

#endif  // ASSAY_ENGINE_INPUTS_SIZE_SWEEP_H_
