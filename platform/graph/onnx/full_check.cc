#include "assay/onnx/full_check.h"

#include <onnx/checker.h>

#include <algorithm>
#include <utility>

#include "assay/base/error.h"
#include "assay/base/text.h"
#include "assay/contrib/definition.h"
#include "assay/onnx/model_file.h"
#include "assay/onnx/strict_inference.h"

namespace assay {
namespace {

constexpr char kUncheckedDomain[] = "assay.unchecked";

// The checker refuses the operators that ONNX Runtime adds to the default domain, but passes over
// those of any other. Nor does it know the windows of Attention-25.
void HideWhatCheckerLacks(onnx::GraphProto& graph, int opset) {
  for (onnx::NodeProto& node : *graph.mutable_node()) {
    if (node.domain().empty() && contrib::FindDefinition({.op = node.op_type(), .opset = opset}))
      node.set_domain(kUncheckedDomain);
    if (node.domain().empty() && node.op_type() == "Attention" && opset >= 25) {
      auto& attributes = *node.mutable_attribute();
      for (int i = attributes.size() - 1; i >= 0; --i) {
        const std::string& key = attributes[i].name();
        if (key == "left_window_size" || key == "right_window_size")
          attributes.DeleteSubrange(i, 1);
      }
    }
    for (onnx::AttributeProto& attribute : *node.mutable_attribute()) {
      if (attribute.has_g()) HideWhatCheckerLacks(*attribute.mutable_g(), opset);
    }
  }
}

void HideWhatCheckerLacks(onnx::ModelProto& model) {
  const auto own = std::ranges::find(model.opset_import(), "", &onnx::OperatorSetIdProto::domain);
  if (own == model.opset_import().end()) return;
  HideWhatCheckerLacks(*model.mutable_graph(), static_cast<int>(own->version()));
  onnx::OperatorSetIdProto& added = *model.add_opset_import();
  added.set_domain(kUncheckedDomain);
  added.set_version(1);
}

}  // namespace

void FullCheck(const Model& model) {
  onnx::ModelProto proto;
  const bool huge = HasHugeWeights(model);
  if (!proto.ParseFromString(huge ? model.bytes() : model.SelfContainedBytes()))
    throw InvalidInput("not an ONNX model");
  // The checker looks for no file at a location that starts so.
  for (onnx::TensorProto& initializer : *proto.mutable_graph()->mutable_initializer()) {
    for (onnx::StringStringEntryProto& entry : *initializer.mutable_external_data()) {
      if (huge && entry.key() == "location") entry.set_value("#weights");
    }
  }
  HideWhatCheckerLacks(proto);
  try {
    onnx::checker::check_model(proto);
    InferStrictly(std::move(proto));
  } catch (const std::exception& error) {
    throw InvalidInput(OneLine(error.what()));
  }
}

}  // namespace assay
