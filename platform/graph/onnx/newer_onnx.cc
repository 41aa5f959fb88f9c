// What ONNX has added since the release that Assay links, as of its source of 22 August 2026.
#include "assay/onnx/newer_onnx.h"

#include "assay/ir/edges.h"
#include "assay/onnx/schema_registry.h"

namespace assay {
namespace {

// This opset is the same as the one before, but for a new SwiGLU and another Celu.
constexpr int kNextOpset = 28;
constexpr int kAttentionWithWindows = 25;

// ONNX added this version to an opset that it had already released.
const onnx::OpSchema* AttentionWithWindows() {
  static const onnx::OpSchema kSchema = [] {
    onnx::OpSchema schema = *onnx::OpSchemaRegistry::Schema("Attention", kAttentionWithWindows);
    schema.SinceVersion(kAttentionWithWindows);
    onnx::AttributeProto unbounded;
    unbounded.set_type(onnx::AttributeProto::INT);
    unbounded.set_i(-1);
    for (const char* key : {"left_window_size", "right_window_size"})
      schema.Attr(onnx::OpSchema::Attribute(key, "", unbounded));
    return schema;
  }();
  return &kSchema;
}

bool IsNewerElementType(int64_t number) {
  try {
    DTypeFromOnnx(number);
    return false;
  } catch (const Error& error) {
    return IsAboutNewerElementType(error);
  }
}

}  // namespace

const onnx::OpSchema* FindSchemaAt(const Node& node, int opset) {
  const auto& ranges = onnx::OpSchemaRegistry::DomainToVersionRange::Instance().Map();
  const auto range = ranges.find(node.domain);
  if (range == ranges.end()) return nullptr;
  if (node.domain.empty() && opset == kNextOpset && node.op != "Celu") --opset;
  if (opset > range->second.second) return nullptr;
  if (node.domain.empty() && node.op == "Attention" && opset >= kAttentionWithWindows)
    return AttentionWithWindows();
  return onnx::OpSchemaRegistry::Schema(node.op, opset, node.domain);
}

std::string WhatIsTooNew(const Node& node) {
  if (node.attributes.empty() || !node.domain.empty()) return "";
  const onnx::OpSchema* schema = FindSchemaAt(node, node.opset);
  if (schema == nullptr) return "";
  for (const auto& [key, attribute] : node.attributes) {
    // What happened to Attention may happen to any operator of a recent opset.
    if (node.opset >= kAttentionWithWindows && !schema->attributes().contains(key))
      return StrCat("attribute '", key, "' of ", node.op, " at opset ", node.opset);
    const auto* number = std::get_if<int64_t>(&attribute);
    if (number && (key == "to" || key.ends_with("dtype")) && IsNewerElementType(*number))
      return StrCat("element type ", *number, " in attribute '", key, "' of ", node.op);
  }
  return "";
}

void RefuseWhatIsTooNew(const Graph& graph) {
  ForEachNode(graph, [](const Node& node) {
    if (const std::string what = WhatIsTooNew(node); !what.empty()) throw Unsupported(what);
  });
}

bool IsAboutNewerElementType(const Error& error) {
  return error.kind() == ErrorKind::kUnsupported &&
         std::string_view(error.what()).ends_with(" of a newer ONNX");
}

}  // namespace assay
