#include "assay/engine/steps/custom_operators.h"

#include <algorithm>

#include "assay/base/str_cat.h"
#include "assay/ir/edges.h"
#include "assay/onnx/schema.h"

namespace assay {
namespace {

bool IsOfOnnx(std::string_view name) {
  return SinceVersion({.op = std::string(name), .opset = LatestOpset()}).has_value();
}

bool HasReference(const Operator& op) { return op.reference || op.reference_graph; }

class ReferenceHost : public Host {
 public:
  using Host::Host;

  std::shared_ptr<const Operator> FindOperator(std::string_view name) override {
    std::shared_ptr<const Operator> op = Host::FindOperator(name);
    if (!op || IsOfOnnx(name)) return nullptr;
    if (!HasReference(*op)) return op;
    return std::make_shared<const Operator>(op->infer, op->reference_graph, op->reference);
  }
};

}  // namespace

std::shared_ptr<Host> MakeReferenceHost(Host& parent) {
  return std::make_shared<ReferenceHost>(&parent);
}

bool LacksReference(std::string_view name, const Operator& op) {
  return (op.kernel || op.convert) && !HasReference(op) && !IsOfOnnx(name);
}

std::string WhyOracleIsNoJudge(const Graph& graph,
                               const std::vector<std::string>& without_reference, Host& host) {
  std::string why;
  if (without_reference.empty()) return why;
  const auto look_at = [&](const Node& node) {
    if (!why.empty() || std::ranges::count(without_reference, node.qualified_op()) == 0) return;
    why = StrCat("the custom operator ", node.qualified_op(),
                 " states no reference, so the oracle would run the very code under test; give it "
                 "`reference` or `reference_graph`");
  };
  ForEachNode(graph, look_at);
  if (!why.empty()) return why;
  Graph expanded = graph;
  ApplyHostConverters(expanded, host);
  ForEachNode(expanded, look_at);
  return why;
}

}  // namespace assay
