#include "assay/ir/writer.h"

#include <utility>

#include "assay/base/error.h"

namespace assay {

GraphWriter::GraphWriter(int opset) : graph_{.name = "graph", .opsets = {{"", opset}}} {}

std::string GraphWriter::Input(const std::string& name, const Type& type) {
  if (names_.Fresh(name) != name) throw InvalidInput("the name '", name, "' is empty or taken");
  graph_.inputs.push_back(name);
  if (type.known()) graph_.types[name] = type;
  return name;
}

std::string GraphWriter::Constant(const Tensor& tensor, const std::string& hint) {
  std::string name = names_.Fresh(hint);
  graph_.constants[name] = tensor;
  return name;
}

std::string GraphWriter::Op(const std::string& op, std::vector<std::string> inputs,
                            Attributes attributes) {
  return MultiOp(op, std::move(inputs), 1, std::move(attributes)).front();
}

std::vector<std::string> GraphWriter::MultiOp(const std::string& op,
                                              std::vector<std::string> inputs, int num_outputs,
                                              Attributes attributes) {
  Node node = NodeFor(op, graph_);
  node.inputs = std::move(inputs);
  node.attributes = std::move(attributes);
  for (const Graph* subgraph : SubgraphsOf(node)) names_.Reserve(*subgraph);
  for (int i = 0; i < num_outputs; ++i) node.outputs.push_back(names_.Fresh(node.op));
  return graph_.nodes.emplace_back(std::move(node)).outputs;
}

void GraphWriter::Output(const std::string& value) { graph_.outputs.push_back(value); }

}  // namespace assay
