// Public: what ONNX has no field for. It lives in a node's metadata, and so survives export.
#ifndef ASSAY_IR_ANNOTATIONS_H_
#define ASSAY_IR_ANNOTATIONS_H_

#include <string>
#include <vector>

#include "assay/ir/graph.h"

namespace assay {

// A control edge makes one named node run before another, though no value joins them.
void AddControlEdge(Node& from, Node& to);
// The names of the nodes at the other ends.
std::vector<std::string> ControlInputs(const Node& node);
std::vector<std::string> ControlOutputs(const Node& node);

// The layout that a device is to hold a tensor in. On the host it is always row-major.
enum class Format { kND, kNCHW, kNHWC, kNC1HWC0, kFractalNZ };

std::string ToString(Format format);

struct Port {
  enum Side { kInput, kOutput };

  Side side = kInput;
  int index = 0;
};

void SetPortAttribute(Node& node, Port port, const std::string& key, const std::string& text);
// Empty if it has none.
std::string PortAttribute(const Node& node, Port port, const std::string& key);

// Whether a key of a node's metadata is one of these.
bool IsPortAttributeKey(const std::string& key);

void SetFormat(Node& node, Port port, Format format);
Format FormatOf(const Node& node, Port port);

}  // namespace assay

#endif  // ASSAY_IR_ANNOTATIONS_H_
