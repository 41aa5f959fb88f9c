// A case while it is being reduced: a graph, with the values that flow through it.
#ifndef ASSAY_WORKFLOWS_TRIAGE_CANDIDATE_H_
#define ASSAY_WORKFLOWS_TRIAGE_CANDIDATE_H_

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "assay/ir/graph.h"
#include "assay/ir/value.h"

namespace assay {

// It has a list of values for each data set.
using ValueSets = std::vector<std::vector<Value>>;

struct Candidate {
  Graph graph;
  // Each data set has the values of the inputs, and those of the nodes' outputs if they are known.
  std::vector<std::map<std::string, Value>> data_sets;

  ValueSets inputs() const;
  // Returns a constant's tensor, or else the value's in each data set. It is empty if the value is
  // not known, or is not a tensor.
  std::vector<Tensor> TensorsOf(const std::string& name) const;
  bool IsFinite() const;
};

// A reducer asks this about its candidates. Several threads call it at once.
class BugChecker {
 public:
  // Calling it makes a candidate the best case so far. No other call is under way then.
  using Accept = std::function<void()>;

  // This says what an edit may change of a node and of what it reads. Any node may be removed.
  enum class Leeway {
    // Evaluate() refuses whatever would break the node's rules.
    kAnything,
    // Only the elements of the floats that it reads may change.
    kFloatValues,
    kNothing
  };

  virtual ~BugChecker() = default;

  virtual Leeway LeewayOf(const Node& /*node*/) const { return Leeway::kAnything; }
  // Returns the right outputs, or nothing if the graph or its inputs are not valid.
  virtual std::optional<ValueSets> Evaluate(const Graph& graph, const ValueSets& inputs) = 0;
  // Returns null unless the case still has the bug.
  virtual Accept Check(const Graph& graph, const ValueSets& inputs) = 0;
};

Candidate CandidateOf(Graph graph, const ValueSets& inputs);

// Returns the index of the node that has this output, if there is one.
std::optional<size_t> NodeGiving(const Graph& graph, const std::string& value);

// Computes the output of every node. Returns whether it could.
bool FindValues(Candidate& candidate, BugChecker& checker);

// Does the same for just these outputs, with only the nodes that lead to them.
bool FindValues(Candidate& candidate, const std::vector<std::string>& outputs, BugChecker& checker);

// Returns whether an edit has left each node within its leeway.
bool IsWithinLeeway(const Candidate& before, const Candidate& edited, const BugChecker& checker);

// An edit changes a copy of a case, and returns false if it does not apply.
using Edit = std::function<bool(Candidate&)>;

// Returns the case after the edit, with its values and types found again, if it is still valid.
std::optional<Candidate> Edited(const Candidate& before, const Edit& edit, BugChecker& checker);

// Returns the inputs and constants that are tensors.
std::vector<std::string> Leaves(const Candidate& candidate);

// Replaces a constant, or an input in every data set, with what `change` makes of it.
void ChangeLeaf(Candidate& candidate, const std::string& name,
                const std::function<Tensor(const Tensor&)>& change);

// Returns for each node whether it reads only constants, and what other such nodes give.
std::vector<bool> FindConstantNodes(const Graph& graph);

// Declares a value's type as what all data sets have in common. Returns whether that is known.
bool Declare(Candidate& candidate, const std::string& name);

// Drops the inputs and constants that nothing reads, and what is known of values that are gone.
void DropUnused(Candidate& candidate);

// Returns just these nodes, given by rising index, or nothing if a value is not known. What the
// others gave them becomes an input with its real value, or a constant if it came from constants.
// What they gave the others becomes an output: always if `expose_shared` is true, and otherwise
// unless they read it themselves.
std::optional<Candidate> Excerpt(const Candidate& candidate, const std::vector<size_t>& nodes,
                                 bool expose_shared);

}  // namespace assay

#endif  // ASSAY_WORKFLOWS_TRIAGE_CANDIDATE_H_
