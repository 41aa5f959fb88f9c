#include "assay/op/format_conversions.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "assay/base/error.h"
#include "assay/device/format.h"
#include "assay/ir/edges.h"
#include "assay/op/block_kernel.h"

namespace assay {
namespace {

bool IsConversion(const Node& node) { return node.qualified_op() == kFormatConversionOp; }

// Returns nothing unless the node has a block kernel.
std::optional<internal::KernelPorts> PortsOf(Node& node, Host& host) {
  try {
    const auto kernel = internal::FindBlockKernel(node, host);
    return kernel ? std::optional(internal::SettlePorts(*kernel, node, host)) : std::nullopt;
  } catch (const Error& error) {
    throw error.In(Describe(node));
  }
}

class ConversionInserter {
 public:
  ConversionInserter(Graph& root, Host& host) : root_(root), host_(host), names_(root) {}

  bool Insert(Graph& graph) {
    bool changed = false;
    for (Node& node : std::exchange(graph.nodes, {})) {
      const std::optional<internal::KernelPorts> ports = PortsOf(node, host_);
      if (ports) {
        AppendWithConversions(std::move(node), *ports, graph);
        changed = true;
      } else {
        changed |= RewriteSubgraphs(node, graph, [&](Graph& inner) { return Insert(inner); });
        graph.nodes.push_back(std::move(node));
      }
    }
    return changed;
  }

 private:
  // Gives the port a new value, and returns the conversion between that and its old one.
  Node Convert(std::string& value, Port::Side side, Format format, Graph& graph) {
    const std::string stored = names_.Fresh(StrCat(value, "/", format));
    if (const Type type = graph.TypeOf(value); type.known()) graph.types[stored] = type;
    const bool to_format = side == Port::kInput;
    Node conversion = NodeFor(kFormatConversionOp, root_);
    conversion.inputs = {to_format ? value : stored};
    conversion.outputs = {to_format ? stored : value};
    SetFormat(conversion, {Port::kInput, 0}, to_format ? Format::kND : format);
    SetFormat(conversion, {Port::kOutput, 0}, to_format ? format : Format::kND);
    value = stored;
    return conversion;
  }

  void AppendWithConversions(Node node, const internal::KernelPorts& ports, Graph& graph) {
    // Messages call a node without a name by its output, which is about to change.
    if (node.name.empty() && node.has_output(0)) node.name = node.outputs[0];
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      const Format format = *ports.inputs[i].format;
      if (node.has_input(i) && !IsRowMajor(format))
        graph.nodes.push_back(Convert(node.inputs[i], Port::kInput, format, graph));
    }
    std::vector<Node> after;
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      const Format format = *ports.outputs[i].format;
      if (node.has_output(i) && !IsRowMajor(format))
        after.push_back(Convert(node.outputs[i], Port::kOutput, format, graph));
    }
    graph.nodes.push_back(std::move(node));
    graph.nodes.insert(graph.nodes.end(), after.begin(), after.end());
  }

  Graph& root_;
  Host& host_;
  NameSource names_;
};

bool MayHavePadding(const Type& type, Format format) {
  if (format == Format::kNHWC) return false;
  if (!type.is_tensor() || !type.shape) return true;
  // A size of 1 is padded on an axis that has blocks, and makes no difference on any other.
  Dims dims;
  for (const Dim& dim : *type.shape) dims.push_back(dim.known() ? dim.size : 1);
  return NumElements(StoredDims(type.dtype, dims, format)) != NumElements(dims);
}

bool DropUnusedConversions(Graph& graph) {
  std::unordered_map<std::string, int> uses = CountUses(graph);
  std::set<std::string> dropped;
  for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
    if (!IsConversion(*node) || uses[node->outputs.at(0)] > 0) continue;
    --uses[node->inputs.at(0)];
    dropped.insert(node->outputs[0]);
    graph.types.erase(node->outputs[0]);
  }
  return std::erase_if(graph.nodes, [&](const Node& node) {
           return IsConversion(node) && dropped.contains(node.outputs[0]);
         }) > 0;
}

bool EliminateConversions(Graph& graph, Host& host) {
  using Key = std::pair<std::string, Format>;
  // For a logical value and a format, these list the stored values so far that hold it.
  std::map<Key, std::vector<std::string>> stored_forms;
  std::map<std::string, Key> key_of;
  std::set<std::string> zero_padded;
  bool changed = false;
  for (Node& node : graph.nodes) {
    if (IsConversion(node)) {
      const Format from = FormatOf(node, {Port::kInput, 0});
      const bool to_format = from == Format::kND;
      const std::string& stored = (to_format ? node.outputs : node.inputs).at(0);
      const Key key = to_format ? Key(node.inputs.at(0), FormatOf(node, {Port::kOutput, 0}))
                                : Key(node.outputs.at(0), from);
      stored_forms[key].push_back(stored);
      key_of[stored] = key;
      if (to_format || !MayHavePadding(graph.TypeOf(stored), from)) zero_padded.insert(stored);
      continue;
    }
    const std::optional<internal::KernelPorts> ports = PortsOf(node, host);
    if (!ports) {
      changed |= RewriteSubgraphs(node, graph,
                                  [&](Graph& inner) { return EliminateConversions(inner, host); });
      continue;
    }
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      const auto key = key_of.find(node.inputs[i]);
      if (key == key_of.end()) continue;
      const auto suits = [&](const std::string& stored) {
        return ports->inputs[i].ignores_padding || zero_padded.contains(stored);
      };
      const std::vector<std::string>& forms = stored_forms[key->second];
      if (const auto earliest = std::ranges::find_if(forms, suits); earliest != forms.end())
        changed |= std::exchange(node.inputs[i], *earliest) != *earliest;
    }
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      if (ports->outputs[i].zeroes_padding) zero_padded.insert(node.outputs[i]);
    }
  }
  return DropUnusedConversions(graph) || changed;
}

}  // namespace

Pass InsertFormatConversionsPass() {
  return {.name = "insert-format-conversions",
          .summary = "Converts tensors to and from the formats of block kernels",
          .rewrite = [](Graph& graph, const PassContext& context) {
            return ConversionInserter(graph, context.host).Insert(graph);
          }};
}

Pass EliminateFormatConversionsPass() {
  return {.name = "eliminate-format-conversions",
          .summary = "Removes conversions that undo or repeat each other",
          .level = 1,
          .rewrite = [](Graph& graph, const PassContext& context) {
            return EliminateConversions(graph, context.host);
          }};
}

}  // namespace assay
