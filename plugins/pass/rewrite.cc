#include "assay/pass/rewrite.h"

#include <algorithm>

#include "assay/base/text.h"
#include "assay/ir/annotations.h"
#include "assay/ir/edges.h"
#include "assay/onnx/inference.h"
#include "assay/onnx/schema.h"
#include "assay/pass/declared_shapes.h"
#include "assay/pass/outer_constants.h"
#include "assay/pass/transparency.h"

namespace assay {
namespace {

bool MayMatchIn(const Graph& graph, const Pattern& pattern) {
  bool found = false;
  ForEachNode(graph, [&](const Node& node) { found = found || MayMatchAt(pattern, node); });
  return found;
}

}  // namespace

class internal::Rewriter {
 public:
  Rewriter(Graph& top, const Pattern& pattern, const Replacement& replace, Host& host)
      : top_(top), names_(top), pattern_(pattern), replace_(replace), host_(host) {}

  bool RewriteIn(Graph& graph) {
    GraphEditor editor(graph);
    bool changed = false;
    for (const Node* node : editor.nodes()) {
      changed |= editor.Has(node) && MatchAt(pattern_, *node, editor, [&](const Match& match) {
                   return TryRewrite(match, editor);
                 });
    }
    return changed;
  }

  std::string FreshName(const Match& match, const std::string& hint) {
    return names_.Fresh(StrCat(match.root().outputs[0], "/", hint));
  }

  // A node that came from a function's body may have another opset than the graph.
  Node NodeNear(const Node& root, const std::string& op) const {
    Graph imports{.opsets = top_.opsets};
    imports.opsets[root.domain] = root.opset;
    return NodeFor(op, imports);
  }

 private:
  bool MayTouch(const Node& node) const {
    // A pattern that names a custom operator is meant for it.
    return SinceVersion(node) ? IsTransparent(node, host_)
                              : ControlInputs(node).empty() && ControlOutputs(node).empty();
  }

  bool TryRewrite(const Match& match, GraphEditor& editor) {
    const Node& root = match.root();
    if (!MayTouch(root) ||
        !std::ranges::all_of(match.nodes(), [&](const Node* node) { return MayTouch(*node); }))
      return false;
    Rewrite rewrite(match, *this);
    replace_(rewrite);
    if (rewrite.replacement_.empty() ||
        !std::ranges::all_of(rewrite.new_nodes_, [&](const Node& node) { return MayTouch(node); }))
      return false;
    KeepRootIfRead(rewrite);
    Apply(rewrite, editor);
    for (const Node* node : match.nodes()) {
      if (editor.Has(node)) editor.RemoveIfUnused(*node);
    }
    return true;
  }

  // New nodes that read the root's outputs get a copy of it, since those names pass on to them.
  void KeepRootIfRead(Rewrite& rewrite) {
    Node copy = rewrite.root();
    const auto reads_root = [&](const Node& node) {
      const std::vector<std::string> read = ValuesRead(node);
      return std::ranges::find_first_of(read, copy.outputs) != read.end();
    };
    if (std::ranges::none_of(rewrite.new_nodes_, reads_root)) return;
    Renames renames;
    for (std::string& output : copy.outputs) {
      if (output.empty()) continue;
      const std::string& fresh = renames[output] = FreshName(rewrite, copy.op);
      output = fresh;
    }
    for (Node& node : rewrite.new_nodes_) RenameUses(node, renames);
    for (std::string& value : rewrite.replacement_) {
      if (renames.contains(value)) value = renames.at(value);
    }
    rewrite.new_nodes_.insert(rewrite.new_nodes_.begin(), std::move(copy));
  }

  // A new node takes over the name of the output that it replaces, and so its readers.
  void Apply(Rewrite& rewrite, GraphEditor& editor) {
    const Node& root = rewrite.root();
    const std::vector<std::string> outputs = root.outputs;
    const std::vector<std::string>& values = rewrite.replacement_;
    for (size_t i = 0; i < outputs.size(); ++i) {
      if (outputs[i].empty() || editor.CountUses(outputs[i]) == 0) continue;
      if (i >= values.size() || values[i].empty() || values[i] == outputs[i])
        throw InvalidInput("nothing replaces output ", i, " of ", Describe(root));
    }
    Renames renames;
    for (const Node& node : rewrite.new_nodes_) {
      for (size_t i = 0; i < std::min(values.size(), outputs.size()); ++i) {
        if (!outputs[i].empty() && std::ranges::count(node.outputs, values[i]) > 0)
          renames.emplace(values[i], outputs[i]);
      }
    }
    const auto renamed = [&](const std::string& value) {
      return renames.contains(value) ? renames.at(value) : value;
    };
    for (size_t i = 0; i < std::min(values.size(), outputs.size()); ++i) {
      if (outputs[i].empty() || values[i].empty() || renamed(values[i]) == outputs[i]) continue;
      if (editor.IsOutput(outputs[i])) {
        Node& identity = rewrite.new_nodes_.emplace_back(NodeNear(root, "Identity"));
        identity.inputs = {values[i]};
        identity.outputs = {outputs[i]};
      } else {
        editor.ReplaceUses(outputs[i], renamed(values[i]));
      }
    }
    Node leaving = root;
    for (const Node& node : rewrite.new_nodes_) {
      for (const std::string& output : node.outputs)
        std::ranges::replace(leaving.outputs, renamed(output), std::string());
    }
    editor.Update(root, std::move(leaving));
    for (const auto& [name, tensor] : rewrite.new_constants_) editor.AddConstant(name, tensor);
    for (Node& node : rewrite.new_nodes_) {
      RenameUses(node, renames);
      std::ranges::transform(node.outputs, node.outputs.begin(), renamed);
      Insert(std::move(node), root, editor);
    }
    editor.Remove(root);
  }

  // Later matches may ask for the new values' types.
  void Insert(Node node, const Node& place, GraphEditor& editor) {
    top_.opsets.emplace(node.domain, node.opset);
    const std::vector<Type> types = InferNode(node, editor.graph(), host_);
    for (size_t i = 0; i < types.size(); ++i) {
      if (types[i].known() && !editor.graph().TypeOf(node.outputs[i]).known())
        editor.SetType(node.outputs[i], types[i]);
    }
    editor.InsertBefore(place, std::move(node));
  }

  Graph& top_;
  NameSource names_;
  const Pattern& pattern_;
  const Replacement& replace_;
  Host& host_;
};

std::vector<std::string> Rewrite::Add(Node node, size_t num_outputs) {
  node.outputs.resize(num_outputs);
  for (std::string& output : node.outputs) output = rewriter_.FreshName(*this, node.op);
  while (!node.inputs.empty() && node.inputs.back().empty()) node.inputs.pop_back();
  return new_nodes_.emplace_back(std::move(node)).outputs;
}

std::vector<std::string> Rewrite::MultiOp(const std::string& op, std::vector<std::string> inputs,
                                          int num_outputs, const Attrs& attrs) {
  Node node = rewriter_.NodeNear(root(), op);
  node.inputs = std::move(inputs);
  node.attributes = ToAttributes(attrs);
  return Add(std::move(node), num_outputs);
}

std::string Rewrite::Op(const std::string& op, std::vector<std::string> inputs,
                        const Attrs& attrs) {
  return MultiOp(op, std::move(inputs), 1, attrs)[0];
}

std::string Rewrite::Copy(const Node& model, std::vector<std::string> inputs) {
  Node node = model;
  node.inputs = std::move(inputs);
  return Add(std::move(node), model.outputs.size()).at(0);
}

std::string Rewrite::Constant(const Tensor& tensor) {
  return new_constants_.emplace_back(rewriter_.FreshName(*this, "constant"), tensor).first;
}

bool RewriteMatches(Graph& graph, const Pattern& pattern, const Replacement& replace, Host& host) {
  if (!MayMatchIn(graph, pattern)) return false;
  internal::Rewriter rewriter(graph, pattern, replace, host);
  return RewriteWithOuterConstants(graph, [&](Graph& one) { return rewriter.RewriteIn(one); });
}

Pass RewritePass(std::string name, const Pattern& pattern, Replacement replace) {
  const auto rewrite = [pattern, replace = std::move(replace)](Graph& graph,
                                                               const PassContext& context) {
    if (!MayMatchIn(graph, pattern)) return false;
    Graph rewritten = graph;
    bool changed = false;
    RewriteWithoutDeclaredShapes(rewritten, [&](Graph& bare) {
      InferTypes(bare, context.host);
      changed = RewriteMatches(bare, pattern, replace, context.host);
    });
    if (changed) graph = std::move(rewritten);
    return changed;
  };
  return {.name = std::move(name), .summary = "Rewrites " + ToString(pattern), .rewrite = rewrite};
}

}  // namespace assay
