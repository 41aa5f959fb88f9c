#include "assay/engine/steps/specimen.h"

#include <utility>

#include "assay/base/str_cat.h"
#include "assay/onnx/model_file.h"
#include "assay/onnx/value_io.h"

namespace assay {

Case AsCase(const Specimen& specimen) {
  DataSet set{StrCat(kDataSetPrefix, 0), {specimen.inputs.begin(), specimen.inputs.end()}};
  if (!specimen.outputs.empty()) set.outputs = specimen.outputs;
  return {specimen.model, {std::move(set)}, specimen.tolerance};
}

// An optional can hold any value.
std::vector<std::string> Pack(std::span<const Value> values) {
  std::vector<std::string> packed;
  for (const Value& value : values) packed.push_back(SerializeValue(value, "", {.optional = true}));
  return packed;
}

std::vector<Value> Unpack(const std::vector<std::string>& packed) {
  std::vector<Value> values;
  for (const std::string& bytes : packed) values.push_back(ParseValue(bytes, {.optional = true}));
  return values;
}

PackedSpecimen Pack(const Specimen& specimen) {
  const Model& model = specimen.model;
  const bool apart = HasHugeWeights(model);
  PackedSpecimen packed{apart ? model.bytes() : model.SelfContainedBytes(), Pack(specimen.inputs),
                        Pack(specimen.outputs)};
  for (const auto& [name, weight] : model.weights()) {
    if (apart) packed.weights[name] = SerializeValue(weight, "", {});
  }
  if (specimen.tolerance) {
    packed.rtol = specimen.tolerance->rtol;
    packed.atol = specimen.tolerance->atol;
  }
  return packed;
}

Specimen Unpack(PackedSpecimen packed) {
  Model::Weights weights;
  for (auto& [name, bytes] : packed.weights)
    weights[name] = ParseValue(std::exchange(bytes, {}), {}).tensor();
  Specimen specimen{Model::FromBytes(std::move(packed.model), std::move(weights)),
                    Unpack(packed.inputs), Unpack(packed.outputs)};
  if (packed.rtol && packed.atol) specimen.tolerance = {*packed.rtol, *packed.atol};
  return specimen;
}

}  // namespace assay
