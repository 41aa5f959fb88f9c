// Single nodes of every operator, with values for what they read, for property tests.
#ifndef ASSAY_TESTS_CONFORMANCE_NODE_SAMPLES_H_
#define ASSAY_TESTS_CONFORMANCE_NODE_SAMPLES_H_

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "assay/ir/graph.h"
#include "assay/ir/value.h"

namespace assay {

struct NodeSample {
  Node node;
  std::map<std::string, Value> values;
  // What the oracle gives for the outputs that are present.
  std::vector<Value> results;

  // The node alone. Each value is an input of its exact type, and the outputs have no types.
  Graph AsGraph() const;
  std::vector<Value> Inputs() const;
};

// The node, its opset and its values.
std::string ToString(const NodeSample& sample);

// Starts from the nodes of ONNX's suites and of the fuzzer's recipes. For each operator, makes
// about `count` variants that the oracle runs, with other sizes, attributes, opsets, types and
// numbers.
void ForEachNodeSample(uint64_t seed, int count,
                       const std::function<void(const NodeSample&)>& visit);

}  // namespace assay

#endif  // ASSAY_TESTS_CONFORMANCE_NODE_SAMPLES_H_
