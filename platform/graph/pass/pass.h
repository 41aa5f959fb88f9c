// Public: graph passes, and pipelines of them.
#ifndef ASSAY_PASS_PASS_H_
#define ASSAY_PASS_PASS_H_

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "assay/host/host.h"
#include "assay/ir/graph.h"
#include "assay/ir/value.h"

namespace assay {

// Computes the outputs of a graph that has no inputs. It may throw Unsupported.
using Evaluator = std::function<std::vector<Value>(const Graph& graph)>;

struct PassContext {
  // Gets a profile range for each pass that runs and, if it wants one, a snapshot after it.
  Host& host;
  int level = 3;
  // By name: passes that run whatever the level, and passes that do not. Disabling wins.
  std::set<std::string> required;
  std::set<std::string> disabled;
  // For constant folding: the oracle in a test, a backend's own level 0 inside that backend.
  Evaluator evaluator;
  // Gives each pass its own copy of the weights. Afterwards it checks the graph's operators, types,
  // shapes and outputs, and that the graph is the same if the pass said so.
  bool verify = true;
};

struct Pass {
  std::string name;
  std::string summary;
  // The lowest optimisation level at which it runs.
  int level = 0;
  // Rewrites the graph, and returns whether it changed anything.
  std::function<bool(Graph& graph, const PassContext& context)> rewrite;
  // The names of the passes that it applies, at any depth, so that a test can name them.
  std::vector<std::string> parts;
  // Whether it is meant to change the number, the order or the types of the graph's inputs or
  // outputs.
  bool changes_outputs = false;
};

// Whether the context lets the pass run.
bool IsEnabled(const Pass& pass, const PassContext& context);

// Runs the pass if it is enabled, and returns whether the graph changed. An error names the pass.
bool ApplyPass(const Pass& pass, Graph& graph, const PassContext& context);

// A pass that applies others in order.
Pass Sequential(std::vector<Pass> passes, std::string name = "sequential");

}  // namespace assay

#endif  // ASSAY_PASS_PASS_H_
