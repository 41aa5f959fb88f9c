#include "assay/onnx/model_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <map>
#include <optional>
#include <utility>

#include "assay/base/error.h"
#include "assay/base/files.h"
#include "assay/base/text.h"
#include "assay/onnx/proto.h"
#include "assay/onnx/shared_weights.h"

namespace assay {
namespace {

// Tied weights name the same bytes a few times. A small file must not do so without end.
constexpr uint64_t kMostReadsOfAByte = 16;
constexpr uint64_t kBytesAlwaysAllowed = 1 << 20;
// A region takes a descriptor, and some models have a file for each of thousands of weights.
constexpr uint64_t kLeastBytesInARegion = 1 << 20;
constexpr size_t kMostMappedFiles = 128;
// A smaller model reaches a backend as the very bytes of its file.
constexpr size_t kFewestBytesToTakeApart = 16 << 20;
constexpr size_t kFewestBytesOfAWeight = 1 << 16;
// An exported graph names the same place. No backend is to open the file.
constexpr char kPlaceOfWeights[] = "assay-weights";

onnx::ModelProto ProtoOf(const Model& model) {
  onnx::ModelProto proto;
  if (!proto.ParseFromString(model.bytes())) model.graph();  // Throws, with the cause.
  return proto;
}

struct ExternalTensor {
  onnx::TensorProto* proto;
  // Outside functions: the graph whose initializer it is, or the Constant whose value it is.
  onnx::GraphProto* graph = nullptr;
  onnx::NodeProto* constant = nullptr;

  std::string location;
  std::string path;
  uint64_t offset = 0;
  uint64_t length = 0;
  // Schemas read the values of the others, so those must be in the model.
  bool large = false;
};

class ExternalTensors {
 public:
  explicit ExternalTensors(onnx::ModelProto& model) {
    Add(*model.mutable_graph());
    in_function_ = true;
    for (onnx::FunctionProto& function : *model.mutable_functions()) {
      for (onnx::AttributeProto& fallback : *function.mutable_attribute_proto()) Add(fallback);
      for (onnx::NodeProto& node : *function.mutable_node()) Add(node);
    }
  }

  std::vector<ExternalTensor> all;

 private:
  void Add(onnx::TensorProto& tensor, onnx::GraphProto* graph = nullptr,
           onnx::NodeProto* constant = nullptr) {
    if (tensor.data_location() != onnx::TensorProto::EXTERNAL) return;
    all.push_back({&tensor, in_function_ ? nullptr : graph, in_function_ ? nullptr : constant});
    for (const onnx::StringStringEntryProto& entry : tensor.external_data()) {
      if (entry.key() == "location") all.back().location = entry.value();
    }
  }

  void Add(onnx::SparseTensorProto& tensor) {
    if (tensor.has_values()) Add(*tensor.mutable_values());
    if (tensor.has_indices()) Add(*tensor.mutable_indices());
  }

  void Add(onnx::AttributeProto& attribute, onnx::NodeProto* constant = nullptr) {
    if (attribute.has_t()) Add(*attribute.mutable_t(), nullptr, constant);
    if (attribute.has_sparse_tensor()) Add(*attribute.mutable_sparse_tensor());
    if (attribute.has_g()) Add(*attribute.mutable_g());
  }

  void Add(onnx::NodeProto& node) {
    const bool constant = node.op_type() == "Constant" && node.attribute_size() == 1 &&
                          (node.domain().empty() || node.domain() == "ai.onnx");
    for (onnx::AttributeProto& attribute : *node.mutable_attribute())
      Add(attribute, constant ? &node : nullptr);
  }

  void Add(onnx::GraphProto& graph) {
    for (onnx::TensorProto& tensor : *graph.mutable_initializer()) Add(tensor, &graph);
    for (onnx::SparseTensorProto& tensor : *graph.mutable_sparse_initializer()) Add(tensor);
    for (onnx::NodeProto& node : *graph.mutable_node()) Add(node);
  }

  bool in_function_ = false;
};

Dims DimsOf(const onnx::TensorProto& proto) { return {proto.dims().begin(), proto.dims().end()}; }

// Sets the tensor's offset, length and size class.
void FindBytes(ExternalTensor& tensor, uint64_t file_size) {
  const DType dtype = DTypeFromOnnx(tensor.proto->data_type());
  if (dtype == DType::kString) throw InvalidInput("strings cannot be external");
  const Dims dims = DimsOf(*tensor.proto);
  const int64_t count = NumElements(dims);
  tensor.length = Bits(dtype) < 8 ? PackedSize(dtype, count) : count * ElementSize(dtype);
  tensor.large = count > kSmallTensorElements;
  for (const onnx::StringStringEntryProto& entry : tensor.proto->external_data()) {
    if (entry.key() != "offset" && entry.key() != "length") continue;
    const std::optional<uint64_t> number = ParseNumber<uint64_t>(entry.value());
    if (!number)
      throw InvalidInput("the ", entry.key(), " '", entry.value(), "' is not a number of bytes");
    if (entry.key() == "offset") {
      tensor.offset = *number;
    } else if (*number != tensor.length) {
      throw InvalidInput("the length is ", *number, ", but ", dtype, dims, " has ", tensor.length,
                         " bytes");
    }
  }
  if (tensor.offset > file_size || tensor.length > file_size - tensor.offset) {
    throw InvalidInput("it takes ", tensor.length, " bytes from offset ", tensor.offset, ", but ",
                       tensor.path, " has only ", file_size);
  }
}

// Checks every claim before anything is allocated for one.
void Locate(std::vector<ExternalTensor>& tensors,
            const std::function<std::string(const std::string&)>& path_of) {
  std::map<std::string, std::string> paths;
  std::map<std::string, uint64_t> sizes;
  __uint128_t stored = 0;
  __uint128_t claimed = 0;
  for (ExternalTensor& tensor : tensors) {
    try {
      if (tensor.location.empty()) throw InvalidInput("it has no location");
      std::string& path = paths[tensor.location];
      if (path.empty()) path = path_of(tensor.location);
      tensor.path = path;
      if (!sizes.contains(path)) {
        struct stat status{};
        if (stat(path.c_str(), &status) != 0) throw InvalidInput(path, ": ", SystemErrorText());
        if (!S_ISREG(status.st_mode)) throw InvalidInput(path, ": not a regular file");
        stored += sizes[path] = status.st_size;
      }
      FindBytes(tensor, sizes[path]);
      claimed += tensor.length;
    } catch (const Error& error) {
      throw error.In("the external data of tensor '", tensor.proto->name(), "'");
    }
  }
  if (claimed > kMostReadsOfAByte * stored + kBytesAlwaysAllowed) {
    throw InvalidInput("its external tensors take more than ", kMostReadsOfAByte,
                       " times the size of their files, which is the limit");
  }
}

void ReadInto(void* destination, const ExternalTensor& tensor) {
  const Descriptor file(open(tensor.path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (file.get() < 0) throw InvalidInput(tensor.path, ": ", SystemErrorText());
  for (uint64_t done = 0; done < tensor.length;) {
    const ssize_t count = pread(file.get(), static_cast<char*>(destination) + done,
                                tensor.length - done, static_cast<off_t>(tensor.offset + done));
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0)
      throw InvalidInput(tensor.path, ": ",
                         count < 0 ? SystemErrorText() : "it has become shorter");
    done += count;
  }
}

void PutInside(const ExternalTensor& tensor, onnx::TensorProto& proto) {
  proto.clear_data_location();
  proto.clear_external_data();
  proto.mutable_raw_data()->resize(tensor.length);
  ReadInto(proto.mutable_raw_data()->data(), tensor);
}

bool IsStoredAsInATensor(DType dtype) { return Bits(dtype) >= 8 && dtype != DType::kBool; }

Tensor ReadWeight(const ExternalTensor& tensor) {
  const DType dtype = DTypeFromOnnx(tensor.proto->data_type());
  if (!IsStoredAsInATensor(dtype)) {
    onnx::TensorProto whole = *tensor.proto;
    PutInside(tensor, whole);
    return ImportTensor(whole);
  }
  Tensor weight(dtype, DimsOf(*tensor.proto));
  ReadInto(weight.mutable_data(), tensor);
  return weight;
}

// The initializer loses its data, so that no weight exists more than twice.
Tensor TakeRawData(onnx::TensorProto& proto) {
  const DType dtype = DTypeFromOnnx(proto.data_type());
  std::optional<Tensor> converted;
  if (!IsStoredAsInATensor(dtype) ||
      std::ssize(proto.raw_data()) != NumElements(DimsOf(proto)) * ElementSize(dtype))
    converted = ImportTensor(proto);
  const std::shared_ptr<std::string> bytes(proto.release_raw_data());
  return converted ? *converted : Tensor(dtype, DimsOf(proto), {bytes, bytes->data()});
}

bool CanBeMapped(const ExternalTensor& tensor) {
  return IsStoredAsInATensor(DTypeFromOnnx(tensor.proto->data_type())) &&
         tensor.offset % Region::kAlignment == 0;
}

// Maps the files in which the most bytes can be used as they are.
std::map<std::string, std::shared_ptr<Region>> MapLargestFiles(
    const std::vector<ExternalTensor>& tensors) {
  std::map<std::string, uint64_t> usable_bytes;
  for (const ExternalTensor& tensor : tensors) {
    if (CanBeMapped(tensor)) usable_bytes[tensor.path] += tensor.length;
  }
  std::multimap<uint64_t, std::string, std::greater<>> largest_first;
  for (const auto& [path, bytes] : usable_bytes) largest_first.emplace(bytes, path);
  std::map<std::string, std::shared_ptr<Region>> regions;
  for (const auto& [bytes, path] : largest_first) {
    if (bytes < kLeastBytesInARegion || regions.size() == kMostMappedFiles) break;
    regions[path] = Region::MapFile(path);
  }
  return regions;
}

// The weights that cannot stay in their files are copied once, into one more region.
Model::Weights ReadWeights(const std::vector<ExternalTensor>& tensors) {
  const auto regions = MapLargestFiles(tensors);
  Model::Weights weights;
  std::vector<const ExternalTensor*> rest;
  uint64_t rest_bytes = 0;
  for (const ExternalTensor& tensor : tensors) {
    if (CanBeMapped(tensor) && regions.contains(tensor.path)) {
      weights[tensor.proto->name()] = regions.at(tensor.path)
                                          ->View(DTypeFromOnnx(tensor.proto->data_type()),
                                                 DimsOf(*tensor.proto), tensor.offset);
    } else {
      rest.push_back(&tensor);
      rest_bytes += tensor.length;
    }
  }
  const auto read = [&](size_t i) { return ReadWeight(*rest[i]); };
  const std::vector<Tensor> copies =
      CopyToRegion(rest_bytes < kLeastBytesInARegion ? 0 : rest.size(), read);
  for (size_t i = 0; i < rest.size(); ++i)
    weights[rest[i]->proto->name()] = copies.empty() ? read(i) : copies[i];
  return weights;
}

void SetPlace(onnx::TensorProto& proto, const std::map<std::string, std::string>& entries) {
  proto.clear_external_data();
  for (const auto& [key, text] : entries) {
    onnx::StringStringEntryProto& entry = *proto.add_external_data();
    entry.set_key(key);
    entry.set_value(text);
  }
}

// Makes it an initializer of the main graph, which an Identity hands on under its old name.
void Hoist(ExternalTensor& tensor, onnx::GraphProto& main) {
  onnx::TensorProto& hoisted = *main.add_initializer() = *tensor.proto;
  onnx::NodeProto* identity = tensor.constant;
  if (identity != nullptr) {
    identity->clear_attribute();
  } else {
    identity = tensor.graph->add_node();
    identity->add_output(hoisted.name());
    auto& nodes = *tensor.graph->mutable_node();
    std::rotate(nodes.pointer_begin(), nodes.pointer_end() - 1, nodes.pointer_end());
    auto& own = *tensor.graph->mutable_initializer();
    own.erase(own.begin() + (std::find(own.pointer_begin(), own.pointer_end(), tensor.proto) -
                             own.pointer_begin()));
  }
  hoisted.set_name(StrCat("assay.weight.", main.initializer_size()));
  identity->set_op_type("Identity");
  identity->add_input(hoisted.name());
  tensor.proto = &hoisted;
  tensor.graph = &main;
}

}  // namespace

bool MayHaveExternalData(std::string_view bytes) {
  // The key that each such tensor has: in protobuf after its length, and in text after a quote.
  constexpr std::string_view kKey = "location";
  for (size_t at = 1; at < bytes.size(); ++at) {
    const void* found = memmem(bytes.data() + at, bytes.size() - at, kKey.data(), kKey.size());
    if (found == nullptr) break;
    at = static_cast<const char*>(found) - bytes.data();
    const char before = bytes[at - 1];
    if (std::cmp_equal(int{before}, kKey.size()) || before == '"' || before == '\'') return true;
  }
  return false;
}

std::set<std::string> ExternalLocations(const Model& model) {
  onnx::ModelProto proto = ProtoOf(model);
  const ExternalTensors tensors(proto);
  std::set<std::string> locations;
  for (const ExternalTensor& tensor : tensors.all) locations.insert(tensor.location);
  return locations;
}

Model ReadExternalData(const Model& model,
                       const std::function<std::string(const std::string&)>& path_of,
                       uint64_t most_inside) {
  if (!MayHaveExternalData(model.bytes())) return model;
  onnx::ModelProto proto = ProtoOf(model);
  std::vector<ExternalTensor> tensors = ExternalTensors(proto).all;
  if (tensors.empty()) return model;
  Locate(tensors, path_of);

  onnx::GraphProto& main = *proto.mutable_graph();
  const auto is_weight = [&](const ExternalTensor& tensor) {
    return tensor.large && tensor.graph == &main;
  };
  uint64_t inside = model.bytes().size();
  for (const ExternalTensor& tensor : tensors) inside += is_weight(tensor) ? 0 : tensor.length;
  for (ExternalTensor& tensor : tensors) {
    const bool movable = tensor.large && (tensor.graph != nullptr || tensor.constant != nullptr);
    if (inside <= most_inside || !movable || is_weight(tensor)) continue;
    Hoist(tensor, main);
    inside -= tensor.length;
  }
  if (inside > most_inside) {
    throw Unsupported("more than ", most_inside,
                      " bytes of external data in functions, attributes and small tensors");
  }

  std::vector<ExternalTensor> weights;
  for (const ExternalTensor& tensor : tensors) {
    if (is_weight(tensor)) {
      weights.push_back(tensor);
      SetPlace(*tensor.proto, {{"location", kPlaceOfWeights}});
    } else {
      PutInside(tensor, *tensor.proto);
    }
  }
  return Model::FromBytes(proto.SerializeAsString(), ReadWeights(weights));
}

Model WithWeightsApart(const Model& model) {
  if (model.bytes().size() < kFewestBytesToTakeApart) return model;
  onnx::ModelProto proto = ProtoOf(model);
  std::map<std::string, int> namesakes;
  for (const onnx::TensorProto& tensor : proto.graph().initializer()) ++namesakes[tensor.name()];
  std::vector<onnx::TensorProto*> large;
  for (onnx::TensorProto& tensor : *proto.mutable_graph()->mutable_initializer()) {
    if (tensor.raw_data().size() >= kFewestBytesOfAWeight && namesakes[tensor.name()] == 1 &&
        tensor.data_type() != onnx::TensorProto::STRING)
      large.push_back(&tensor);
  }
  std::vector<Tensor> copies = CopyToRegion(large.size(), [&](size_t i) {
    try {
      return TakeRawData(*large[i]);
    } catch (const Error& error) {
      throw error.In("initializer '", large[i]->name(), "'");
    }
  });
  Model::Weights weights = model.weights();
  for (size_t i = 0; i < large.size(); ++i) {
    weights[large[i]->name()] = std::move(copies[i]);
    large[i]->set_data_location(onnx::TensorProto::EXTERNAL);
    SetPlace(*large[i], {{"location", kPlaceOfWeights}});
  }
  return Model::FromBytes(proto.SerializeAsString(), std::move(weights));
}

bool HasHugeWeights(const Model& model) {
  uint64_t total = 0;
  for (const auto& [name, weight] : model.weights()) total += weight.byte_size();
  return total > kMostBytesInAModel / 2;
}

void WriteWithExternalData(const Model& model, const std::string& path) {
  // ONNX asks for offsets at which a file can be mapped.
  constexpr uint64_t kPage = 4096;
  const std::string location = path.substr(path.rfind('/') + 1) + ".data";
  onnx::ModelProto proto = ProtoOf(model);
  const ExternalTensors tensors(proto);
  FileWriter data(path + ".data");
  uint64_t offset = 0;
  for (const ExternalTensor& tensor : tensors.all) {
    const auto found = model.weights().find(tensor.proto->name());
    if (found == model.weights().end())
      throw InvalidInput("the model lacks the weight '", tensor.proto->name(), "'");
    const Tensor& weight = found->second;
    std::string packed;
    std::string_view bytes(static_cast<const char*>(weight.data()), weight.byte_size());
    if (Bits(weight.dtype()) < 8) bytes = packed = PackBits(weight);
    SetPlace(
        *tensor.proto,
        {{"location", location}, {"offset", StrCat(offset)}, {"length", StrCat(bytes.size())}});
    const std::string padding(-bytes.size() % kPage, '\0');
    data.Write(bytes);
    data.Write(padding);
    offset += bytes.size() + padding.size();
  }
  data.Commit();
  WriteFile(path, proto.SerializeAsString());
}

DeclaredPorts PortsOf(const Model& model) {
  const onnx::ModelProto proto = ProtoOf(model);
  const onnx::GraphProto& graph = proto.graph();
  std::set<std::string> initialized;
  for (const onnx::TensorProto& tensor : graph.initializer()) initialized.insert(tensor.name());
  for (const onnx::SparseTensorProto& tensor : graph.sparse_initializer())
    initialized.insert(tensor.values().name());
  DeclaredPorts ports;
  for (const onnx::ValueInfoProto& input : graph.input()) {
    ports.inputs.push_back(
        {input.name(), ImportType(input.type()), initialized.contains(input.name())});
  }
  for (const onnx::ValueInfoProto& output : graph.output())
    ports.outputs.push_back({output.name(), ImportType(output.type())});
  return ports;
}

Model WithoutInitializers(const Model& model, const std::set<std::string>& inputs) {
  onnx::ModelProto proto = ProtoOf(model);
  onnx::GraphProto& graph = *proto.mutable_graph();
  for (int i = graph.initializer_size(); i-- > 0;) {
    if (inputs.contains(graph.initializer(i).name()))
      graph.mutable_initializer()->DeleteSubrange(i, 1);
  }
  for (int i = graph.sparse_initializer_size(); i-- > 0;) {
    if (inputs.contains(graph.sparse_initializer(i).values().name()))
      graph.mutable_sparse_initializer()->DeleteSubrange(i, 1);
  }
  Model::Weights weights = model.weights();
  for (const std::string& name : inputs) weights.erase(name);
  return Model::FromBytes(proto.SerializeAsString(), std::move(weights));
}

}  // namespace assay
