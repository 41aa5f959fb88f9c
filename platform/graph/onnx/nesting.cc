#include "assay/onnx/nesting.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/wire_format_lite.h>

#include <algorithm>
#include <climits>
#include <map>
#include <optional>

#include "assay/base/limits.h"

namespace assay {
namespace {

// Protobuf's own limit. A subgraph takes three levels, and the type of its input up to ten more.
constexpr int kDeepestMessages = 100;
constexpr int kDeepestSubgraphs = 30;
constexpr int kDeepestCalls = 100;
constexpr int64_t kMostInlinedNodes = 10'000'000;

// Takes each field that has a length for a message. No text or tensor looks like a hundred.
bool HasMessagesBelow(std::string_view bytes, int levels) {
  using Wire = google::protobuf::internal::WireFormatLite;
  if (levels < 0) return true;
  google::protobuf::io::CodedInputStream input(reinterpret_cast<const uint8_t*>(bytes.data()),
                                               std::min<size_t>(bytes.size(), INT_MAX));
  while (const uint32_t tag = input.ReadTag()) {
    int size = 0;
    const bool has_length = Wire::GetTagWireType(tag) == Wire::WIRETYPE_LENGTH_DELIMITED;
    if (!(has_length ? input.ReadVarintSizeAsInt(&size) : Wire::SkipField(&input, tag))) break;
    if (has_length && HasMessagesBelow(bytes.substr(input.CurrentPosition(), size), levels - 1))
      return true;
    if (!input.Skip(size)) break;
  }
  return false;
}

// Of some nodes, once their calls are inlined. Each number is an upper bound.
struct Extent {
  // Calls count too, since even an empty one takes time.
  int64_t nodes = 0;
  // How often they use a graph that is passed to their function.
  int64_t references = 0;
  int subgraph_depth = 0;
  int call_depth = 0;

  void AddBeside(const Extent& other) {
    // Capped, so that no product of two overflows.
    nodes = std::min(nodes + other.nodes, kMostInlinedNodes + 1);
    references = std::min(references + other.references, kMostInlinedNodes + 1);
    subgraph_depth = std::max(subgraph_depth, other.subgraph_depth);
    call_depth = std::max(call_depth, other.call_depth);
  }

  // Of a function's body, when these graphs are passed to it.
  Extent With(const Extent& graphs) const {
    if (references == 0) return *this;
    return {nodes + references * graphs.nodes, references * graphs.references,
            subgraph_depth + graphs.subgraph_depth, call_depth + graphs.call_depth};
  }
};

void CheckCallDepth(int depth) {
  if (depth > kDeepestCalls)
    throw BeyondLimit(StrCat("local functions are nested more than ", kDeepestCalls, " deep"));
}

class ExtentCounter {
 public:
  explicit ExtentCounter(const CalleeFinder& callee_of) : callee_of_(callee_of) {}

  Extent Of(const google::protobuf::RepeatedPtrField<onnx::NodeProto>& nodes) {
    Extent all;
    for (const onnx::NodeProto& node : nodes) {
      Extent own = Of(node.attribute());
      if (const onnx::FunctionProto* callee = callee_of_(node)) {
        const Function& function = Of(*callee);
        own.AddBeside(function.defaults);
        own = function.body.With(own);
        ++own.call_depth;
      }
      ++own.nodes;
      all.AddBeside(own);
    }
    CheckCallDepth(all.call_depth);
    if (all.subgraph_depth > kDeepestSubgraphs)
      throw BeyondLimit(StrCat("subgraphs are nested more than ", kDeepestSubgraphs, " deep"));
    return all;
  }

 private:
  struct Function {
    Extent body;
    // The graphs that it gets if a call passes none.
    Extent defaults;
  };

  Extent Of(const google::protobuf::RepeatedPtrField<onnx::AttributeProto>& attributes) {
    Extent all;
    for (const onnx::AttributeProto& attribute : attributes) {
      if (MayReferToGraph(attribute)) all.AddBeside({.references = 1});
      if (!attribute.has_g()) continue;
      Extent graph = Of(attribute.g().node());
      ++graph.subgraph_depth;
      all.AddBeside(graph);
    }
    return all;
  }

  const Function& Of(const onnx::FunctionProto& proto) {
    const auto [entry, is_new] = functions_.try_emplace(&proto);
    std::optional<Function>& function = entry->second;
    if (function) return *function;
    if (!is_new) throw InvalidInput("function ", proto.name(), " is recursive");
    CheckCallDepth(++open_calls_);
    function = Function{Of(proto.node()), Of(proto.attribute_proto())};
    --open_calls_;
    return *function;
  }

  const CalleeFinder& callee_of_;
  // Empty while it is being measured.
  std::map<const onnx::FunctionProto*, std::optional<Function>> functions_;
  int open_calls_ = 0;
};

}  // namespace

void CheckMessageDepth(std::string_view bytes) {
  if (!HasMessagesBelow(bytes, kDeepestMessages)) return;
  throw BeyondLimit(StrCat("subgraphs or types are nested more than ", kDeepestSubgraphs, " deep"));
}

void CheckExtent(const onnx::GraphProto& graph, const CalleeFinder& callee_of) {
  if (ExtentCounter(callee_of).Of(graph.node()).nodes <= kMostInlinedNodes) return;
  throw BeyondLimit(StrCat("with its local functions inlined, the model has more than ",
                           kMostInlinedNodes, " nodes"));
}

bool MayReferToGraph(const onnx::AttributeProto& attribute) {
  // The text syntax may leave out the type.
  return !attribute.ref_attr_name().empty() &&
         (attribute.type() == onnx::AttributeProto::GRAPH ||
          attribute.type() == onnx::AttributeProto::UNDEFINED);
}

}  // namespace assay
