// Writes a graph node by node, making up the names. It checks nothing: tests use GraphBuilder.
#ifndef ASSAY_IR_WRITER_H_
#define ASSAY_IR_WRITER_H_

#include <string>
#include <vector>

#include "assay/ir/edges.h"
#include "assay/ir/graph.h"

namespace assay {

// Methods take and return the names of values.
class GraphWriter {
 public:
  static constexpr int kDefaultOpset = 21;

  explicit GraphWriter(int opset = kDefaultOpset);

  // Throws if the name is taken.
  std::string Input(const std::string& name, const Type& type);
  std::string Constant(const Tensor& tensor, const std::string& hint = "constant");

  // `op` may be qualified, as "com.example::Scale", which imports that domain at version 1.
  std::string Op(const std::string& op, std::vector<std::string> inputs,
                 Attributes attributes = {});
  std::vector<std::string> MultiOp(const std::string& op, std::vector<std::string> inputs,
                                   int num_outputs, Attributes attributes = {});

  void Output(const std::string& value);

  const Graph& graph() const { return graph_; }

 private:
  Graph graph_;
  NameSource names_;
};

}  // namespace assay

#endif  // ASSAY_IR_WRITER_H_
