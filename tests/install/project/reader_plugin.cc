// A backend that reads the model with its own protobuf, and runs one Identity.
#include "assay/plugin/plugin.h"
#include "onnx/onnx-ml.pb.h"

class Identity : public assay::Executable {
  std::vector<assay::Value> Run(std::span<const assay::Value> inputs, assay::Host&) override {
    return {inputs[0]};
  }
};

class Reader : public assay::Backend {
  std::unique_ptr<assay::Executable> Compile(const assay::Model& model,
                                             const assay::CompileOptions&, assay::Host&) override {
    onnx::ModelProto theirs;
    if (!theirs.ParseFromString(std::string(model.bytes())) || theirs.graph().node_size() != 1 ||
        theirs.graph().node(0).op_type() != model.graph().nodes[0].op) {
      throw assay::BackendFailure("the two protobufs read the model differently");
    }
    return std::make_unique<Identity>();
  }
};

ASSAY_PLUGIN(plugin) { plugin.AddBackend({.name = "reader"}, std::make_shared<Reader>()); }
