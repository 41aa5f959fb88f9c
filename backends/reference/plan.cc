#include "assay/backends/reference/plan.h"

#include <unordered_set>
#include <utility>

#include "assay/backends/reference/kernels/kernels.h"
#include "assay/ir/edges.h"
#include "assay/onnx/schema.h"
#include "assay/operator/record.h"

namespace assay::reference {
namespace {

Error UnsupportedOperator(const Node& node) {
  if (node.domain.empty() && node.opset > LatestOpset()) {
    return Unsupported("operator ", node.op, " at opset ", node.opset, "; the latest known is ",
                       LatestOpset());
  }
  return Unsupported("operator ", node.qualified_op(), " at opset ", node.opset);
}

Step MakeStep(const Node& node, Host& host) {
  Step step{.node = node, .record = &operators::RecordOf(node)};
  if (SinceVersion(node)) {
    AddDefaultAttributes(step.node);
    step.kernel = FindKernel(node.qualified_op());
  } else if (!HasHostKernel(node, host)) {
    throw UnsupportedOperator(node);
  }
  for (const auto& [name, attribute] : node.attributes) {
    if (const auto* subgraph = std::get_if<Subgraph>(&attribute)) {
      step.subgraphs[name] = std::make_unique<Plan>(**subgraph, host);
    }
  }
  return step;
}

}  // namespace

Plan::Plan(Graph source, Host& host) : graph(std::move(source)) {
  for (const Node& node : graph.nodes) steps.push_back(MakeStep(node, host));
  // Seen from the end, the first mention of a value is its last.
  std::unordered_set<std::string> seen(graph.outputs.begin(), graph.outputs.end());
  for (size_t i = steps.size(); i-- > 0;) {
    Step& step = steps[i];
    for (const auto& names : {step.node.outputs, ValuesRead(step.node)}) {
      for (const std::string& name : names) {
        if (seen.insert(name).second) step.dead.push_back(name);
      }
    }
  }
}

Plan& Plan::BodyOf(Step& step, std::vector<Type> input_types, Host& host) {
  if (!step.body || step.body_types != input_types) {
    std::optional<Graph> body = FunctionBody(step.node, input_types);
    if (!body) throw UnsupportedOperator(step.node);
    // A body lists every output of the schema, but may define only those that the node asks for.
    for (size_t i = 0; i < body->outputs.size(); ++i) {
      if (!step.node.has_output(i)) body->outputs[i].clear();
    }
    bool changed_by_host = false;
    ForEachNode(*body, [&](const Node& node) { changed_by_host |= IsOverridden(node, host); });
    ApplyHostConverters(*body, host);
    step.body = std::make_unique<Plan>(std::move(*body), host);
    step.body->changed_by_host = changed_by_host;
    step.body_types = std::move(input_types);
  }
  return *step.body;
}

}  // namespace assay::reference
