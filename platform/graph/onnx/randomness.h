// Which results the ONNX specification leaves to chance.
#ifndef ASSAY_ONNX_RANDOMNESS_H_
#define ASSAY_ONNX_RANDOMNESS_H_

#include <map>
#include <string>

#include "assay/ir/graph.h"
#include "assay/ir/value.h"

namespace assay {

// Values that are known, by name, beyond a graph's own constants.
using KnownValues = std::map<std::string, Value>;

KnownValues NamedInputs(const Graph& graph, const std::vector<Value>& inputs);

// Whether the node of `graph`, or one inside it, may draw random numbers. A Dropout does unless
// it is known not to be training, or to have a ratio of zero.
bool MayBeRandom(const Node& node, const Graph& graph, const KnownValues& known = {});

// For each value that depends on a random draw, the operator that makes the draw.
std::map<std::string, std::string> RandomValues(const Graph& graph, const KnownValues& known);

}  // namespace assay

#endif  // ASSAY_ONNX_RANDOMNESS_H_
