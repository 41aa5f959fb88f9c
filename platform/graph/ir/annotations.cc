#include "assay/ir/annotations.h"

#include "assay/base/error.h"

namespace assay {
namespace {

// Both ends are marked, so that a pass can tell from a node alone that it has to stay.
constexpr std::string_view kAfter = "assay.after.";
constexpr std::string_view kBefore = "assay.before.";
constexpr const char* kFormatNames[] = {"ND", "NCHW", "NHWC", "NC1HWC0", "FRACTAL_NZ"};

std::vector<std::string> KeysAfter(const Node& node, std::string_view prefix) {
  std::vector<std::string> names;
  for (const auto& [key, text] : node.metadata) {
    if (key.starts_with(prefix)) names.push_back(key.substr(prefix.size()));
  }
  return names;
}

std::string KeyOf(Port port, const std::string& key) {
  return StrCat(port.side == Port::kInput ? "assay.input." : "assay.output.", port.index, ".", key);
}

}  // namespace

void AddControlEdge(Node& from, Node& to) {
  if (from.name.empty() || to.name.empty())
    throw InvalidInput("a control edge joins nodes that have names");
  from.metadata.emplace(StrCat(kBefore, to.name), "");
  to.metadata.emplace(StrCat(kAfter, from.name), "");
}

std::vector<std::string> ControlInputs(const Node& node) { return KeysAfter(node, kAfter); }
std::vector<std::string> ControlOutputs(const Node& node) { return KeysAfter(node, kBefore); }

std::string ToString(Format format) { return kFormatNames[static_cast<int>(format)]; }

void SetPortAttribute(Node& node, Port port, const std::string& key, const std::string& text) {
  node.metadata[KeyOf(port, key)] = text;
}

std::string PortAttribute(const Node& node, Port port, const std::string& key) {
  const auto found = node.metadata.find(KeyOf(port, key));
  return found == node.metadata.end() ? "" : found->second;
}

bool IsPortAttributeKey(const std::string& key) {
  return key.starts_with("assay.input.") || key.starts_with("assay.output.");
}

void SetFormat(Node& node, Port port, Format format) {
  SetPortAttribute(node, port, "format", ToString(format));
}

Format FormatOf(const Node& node, Port port) {
  const std::string name = PortAttribute(node, port, "format");
  for (int i = 0; i < std::ssize(kFormatNames); ++i) {
    if (name == kFormatNames[i]) return static_cast<Format>(i);
  }
  if (!name.empty()) throw InvalidInput(Describe(node), ": '", name, "' is not a format");
  return Format::kND;
}

}  // namespace assay
