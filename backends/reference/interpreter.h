// The oracle: runs a graph node by node, computing floating point in double.
#ifndef ASSAY_BACKENDS_REFERENCE_INTERPRETER_H_
#define ASSAY_BACKENDS_REFERENCE_INTERPRETER_H_

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "assay/backends/reference/array.h"
#include "assay/backends/reference/call.h"
#include "assay/host/host.h"
#include "assay/ir/graph.h"
#include "assay/ir/value.h"

namespace assay::reference {

// A node that has just run.
struct FinishedNode {
  const Node& node;
  const operators::OperatorRecord& record;
  // 0 in the graph itself, and one more in each subgraph or function body.
  int depth;
  std::span<const Datum> inputs;
  // One for each of node.outputs. An observer may put others in their place.
  std::span<Datum> outputs;
  // Whether nothing else shares the elements of its one output, so an observer may write to them.
  bool owns_output = false;
};

// Sees every node's results before anything reads them.
using Observer = std::function<void(const FinishedNode& finished)>;

class Interpreter {
 public:
  // Applies the host's converters. Throws InvalidInput for a malformed graph, and Unsupported for
  // an operator that neither ONNX nor the host knows.
  Interpreter(Graph graph, Host& host);
  ~Interpreter();

  // The graph that runs.
  const Graph& graph() const;

  // For one thread at a time. An error names the node.
  std::vector<Value> Run(std::span<const Value> inputs, Host& host, const Observer& observer = {},
                         Latitude* latitude = nullptr);
  // The same in less memory. The observer may see a node many times, on slices of its values.
  std::vector<Value> RunSliced(std::span<const Value> inputs, Host& host, const Observer& observer,
                               Latitude* latitude);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// Runs a graph once, with no host. It also serves as a PassContext's evaluator.
std::vector<Value> Evaluate(const Graph& graph, std::span<const Value> inputs = {});

// Runs one node, at its own opset. `inputs` and the result follow its ports, with none for those
// that it leaves out.
std::vector<Value> RunNode(const Node& node, std::span<const Value> inputs);

}  // namespace assay::reference

#endif  // ASSAY_BACKENDS_REFERENCE_INTERPRETER_H_
