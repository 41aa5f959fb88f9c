// Public: a graph in the form in which it crosses into a plugin.
#ifndef ASSAY_ONNX_MODEL_H_
#define ASSAY_ONNX_MODEL_H_

#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "assay/ir/graph.h"

namespace assay {

// An immutable ONNX model, both as bytes and as a Graph. Whichever it was not made from is
// worked out at first use, and that is when a fault in it is thrown. Copies share everything, and
// any thread may use one.
class Model {
 public:
  using Weights = std::map<std::string, Tensor>;

  // NOLINTNEXTLINE(google-explicit-constructor): a graph goes wherever a model does.
  Model(Graph graph);
  // `weights` has the data of the initializers that `bytes` marks as external.
  static Model FromBytes(std::string bytes, Weights weights = {});
  // From ONNX's text syntax. Throws on a syntax error, with its line.
  static Model FromText(std::string_view text);

  // Local functions are inlined, sparse tensors are dense, and initializers are not inputs.
  const Graph& graph() const;

  // A serialized ModelProto: for FromBytes(), the very same. Otherwise large constants are marked
  // as external and are in weights(), so that they are not copied.
  const std::string& bytes() const;
  const Weights& weights() const;

  // With every weight inside, as for a file.
  std::string SelfContainedBytes() const;
  // In ONNX's text syntax.
  std::string ToText() const;

 private:
  struct State;
  explicit Model(std::shared_ptr<State> state);

  std::shared_ptr<State> state_;
};

}  // namespace assay

#endif  // ASSAY_ONNX_MODEL_H_
