// A case while it is being reduced: a graph, with the values that flow through it.
#ifndef ASSAY_WORKFLOWS_TRIAGE_DRAFT_H_
#define ASSAY_WORKFLOWS_TRIAGE_DRAFT_H_

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "assay/ir/graph.h"
#include "assay/ir/value.h"

namespace assay {

struct Draft {
  Graph graph;
  // Of the inputs, and of the nodes' outputs if they are known.
  std::map<std::string, Value> values;

  std::vector<Value> inputs() const;
  // Of an input, a constant or a node's output. Null if it is not a tensor, or not known.
  const Tensor* FindTensor(const std::string& name) const;
  bool IsFinite() const;
};

// What reducing needs of the world.
class Referee {
 public:
  virtual ~Referee() = default;

  // The right outputs. Nothing if the graph or its inputs are not valid.
  virtual std::optional<std::vector<Value>> Evaluate(const Graph& graph,
                                                     const std::vector<Value>& inputs) = 0;
  // If it does, that is the best case so far.
  virtual bool StillFails(const Graph& graph, const std::vector<Value>& inputs) = 0;
};

Draft DraftOf(Graph graph, const std::vector<Value>& inputs);

// Computes the output of every node. Returns whether it could.
bool FindValues(Draft& draft, Referee& referee);

// Declares a value's type as that of what flows there. Returns whether that is known.
bool Declare(Draft& draft, const std::string& name);

// Drops the inputs and constants that nothing reads, and what is known of values that are gone.
void DropUnused(Draft& draft);

// Just these nodes, by rising index. What the others gave them becomes an input with its real
// value, or a constant if it came from constants. What they gave the others becomes an output:
// always if `expose_shared`, and otherwise unless they read it themselves. Nothing if a value is
// not known.
std::optional<Draft> Excerpt(const Draft& draft, const std::vector<size_t>& nodes,
                             bool expose_shared);

}  // namespace assay

#endif  // ASSAY_WORKFLOWS_TRIAGE_DRAFT_H_
