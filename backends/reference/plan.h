// What the interpreter works out about a graph before it runs it.
#ifndef ASSAY_BACKENDS_REFERENCE_PLAN_H_
#define ASSAY_BACKENDS_REFERENCE_PLAN_H_

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "assay/backends/reference/call.h"
#include "assay/host/host.h"
#include "assay/ir/graph.h"

namespace assay::reference {

struct Plan;

struct Step {
  // With its default attributes.
  Node node;
  const operators::OperatorRecord* record = nullptr;
  // Null if the node runs only as its function body, or only in the host.
  const Kernel* kernel = nullptr;
  // The values that nothing reads after this step.
  std::vector<std::string> dead;
  // By attribute.
  std::map<std::string, std::unique_ptr<Plan>> subgraphs;
  // The function body, as last expanded, and the input types that it is for.
  std::unique_ptr<Plan> body;
  std::vector<Type> body_types;
};

struct Plan {
  // Throws Unsupported for an operator that neither ONNX nor the host knows.
  Plan(Graph source, Host& host);

  // Expands the function body of a step's node, unless that was done for these types. Throws
  // Unsupported if there is none.
  static Plan& BodyOf(Step& step, std::vector<Type> input_types, Host& host);

  Graph graph;
  // One for each node.
  std::vector<Step> steps;
  // For a function body: whether the host has a kernel or a converter for an operator in it.
  bool changed_by_host = false;
};

}  // namespace assay::reference

#endif  // ASSAY_BACKENDS_REFERENCE_PLAN_H_
