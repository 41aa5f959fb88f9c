// What a model has as a file, but not as a graph: external data, and inputs with default values.
#ifndef ASSAY_ONNX_MODEL_FILE_H_
#define ASSAY_ONNX_MODEL_FILE_H_

#include <cstdint>
#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "assay/onnx/model.h"

namespace assay {

// A quick look at a model, or at a piece of one, in any syntax. It errs only toward true.
bool MayHaveExternalData(std::string_view bytes);
// Pieces that overlap by this much miss nothing.
inline constexpr size_t kExternalDataMarkSize = 10;

std::set<std::string> ExternalLocations(const Model& model);

// Protobuf's limit, less room for the framing.
inline constexpr uint64_t kMostBytesInAModel = 2'000'000'000;

// The main graph's large initializers become the model's weights, and other tensors go into its
// bytes. If those would pass `most_inside`, the large constants of nodes and subgraphs become
// weights too, each behind an Identity. Weights of a megabyte or more in all lie in regions, as
// shared_weights.h describes. `path_of` gives the file of a location, or throws.
Model ReadExternalData(const Model& model,
                       const std::function<std::string(const std::string&)>& path_of,
                       uint64_t most_inside = kMostBytesInAModel);

// Moves the large initializers inside a large model to its weights, in one region. Each cell then
// maps them, where it would get a copy.
Model WithWeightsApart(const Model& model);

// Whether the weights are too large to be put into the model's bytes, for a file or a message.
bool HasHugeWeights(const Model& model);

// Writes the weights as external data, to "<path>.data".
void WriteWithExternalData(const Model& model, const std::string& path);

struct DeclaredPort {
  std::string name;
  Type type;
  bool has_initializer = false;
};
// A model's inputs and outputs, in order. The inputs include those that have an initializer.
struct DeclaredPorts {
  std::vector<DeclaredPort> inputs;
  std::vector<DeclaredPort> outputs;
};
// It does not need the model's external data.
DeclaredPorts PortsOf(const Model& model);

// Those inputs then have to be fed.
Model WithoutInitializers(const Model& model, const std::set<std::string>& inputs);

}  // namespace assay

#endif  // ASSAY_ONNX_MODEL_FILE_H_
