#include "assay/engine/memory/memory_estimate.h"

#include <algorithm>
#include <filesystem>
#include <unordered_map>

#include "assay/cases/user_files.h"
#include "assay/ir/edges.h"
#include "assay/onnx/inference.h"

namespace assay {
namespace {

// These say how many copies of each thing exist at the peak. docs/limits.md has the measurements.
constexpr double kCopiesOfAModelsBytes = 6;
constexpr double kCopiesOfADataFile = 3;
constexpr double kCopiesOfAConstant = 4;
constexpr double kCopiesOfAPort = 3;
// The oracle holds each element in 8 bytes, and a kernel may copy all its operands once more.
constexpr double kBytesOfAnElement = 8;
// Deriving a node's bounds takes so many further arrays of the size of its results.
constexpr double kArraysForBounds = 7;

// A compiler pages in its code and builds its tables for the first nodes, and needs little after.
double BytesToCompile(double nodes) { return 1e6 * std::min(nodes, 50.0) + 1e4 * nodes; }

// Sizes are doubles, so that no shape can overflow them.
uint64_t ToBytes(double bytes) { return static_cast<uint64_t>(std::min(bytes, 0x1p60)); }

// Walks through a graph as the oracle would, but with shapes in the place of values.
class ShapeWalk {
 public:
  explicit ShapeWalk(Host& host) : host_(host) {}

  void Feed(const std::string& name, const Type& declared, const std::optional<Value>& value) {
    const Type type = value && value->is_tensor() ? TypeOf(*value) : declared;
    trusts_declarations_ &= type == declared;
    if (type.shape && declared.shape && type.shape->size() == declared.shape->size()) {
      for (size_t axis = 0; axis < type.shape->size(); ++axis) {
        const std::string& symbol = (*declared.shape)[axis].symbol;
        if (!symbol.empty()) symbols_[symbol] = (*type.shape)[axis];
      }
    }
    double items = 0;
    if (value && value->is_sequence()) {
      for (const Tensor& item : value->sequence()) items += item.size();
    }
    Define(name, type, items);
    if (type.dtype == DType::kInt64 && value && value->is_tensor())
      scope_.constants[name] = value->tensor();
  }

  // Returns the most elements that the graph's nodes need at one time.
  double PeakElements(const Graph& graph) {
    for (const auto& [name, tensor] : graph.constants) {
      scope_.constants[name] = tensor;
      constant_bytes += tensor.byte_size();
    }
    std::unordered_map<std::string, int> uses = CountUses(graph);
    double live = 0;
    for (const std::string& name : graph.inputs) live += elements_[name];
    double peak = live;
    for (const Node& node : graph.nodes) {
      ++nodes;
      const std::vector<std::string> reads = ValuesRead(node);
      double operands = 0;
      double largest = 0;
      for (const std::string& name : reads) {
        // The oracle widens a constant only for the node that reads it, and in parts for these.
        const Tensor* constant = scope_.FindConstant(name);
        if (constant && IsFloat(constant->dtype()) &&
            IsAmong(node.op, {"Gather", "Gemm", "MatMul"}))
          continue;
        operands += constant ? 2.0 * constant->size() : elements_[name];
        largest = std::max(largest, elements_[name]);
      }
      const double inner = DefineOutputs(node, graph, largest);
      double results = 0;
      for (const std::string& name : node.outputs) results += elements_[name];
      live += results;
      peak = std::max(peak, live + operands + kArraysForBounds * results + inner);
      for (const std::string& name : reads) live -= --uses[name] == 0 ? elements_[name] : 0;
    }
    return peak;
  }

  double BytesOf(const std::string& name) {
    const auto found = scope_.types.find(name);
    const bool known = found != scope_.types.end() && found->second.known();
    return elements_[name] * (known ? ElementSize(found->second.dtype) : kBytesOfAnElement);
  }

  double constant_bytes = 0;
  double nodes = 0;

 private:
  // A value whose shape is not known has at least the `likely` number of elements.
  void Define(const std::string& name, Type type, double likely) {
    double known = 1;
    for (size_t axis = 0; type.shape && axis < type.shape->size(); ++axis) {
      if (const Dim& dim = (*type.shape)[axis]; dim.known()) known *= dim.size;
    }
    elements_[name] = type.is_static() ? known : std::max(known, likely);
    scope_.types[name] = std::move(type);
  }

  Type Declared(const std::string& name, const Graph& graph) const {
    Type type = graph.TypeOf(name);
    if (!type.shape) return type;
    for (Dim& dim : *type.shape) {
      if (symbols_.contains(dim.symbol)) dim = symbols_.at(dim.symbol);
    }
    return type;
  }

  // Returns the peak of the node's subgraphs.
  double DefineOutputs(const Node& original, const Graph& graph, double largest_input) {
    bool all_known = trusts_declarations_ && SubgraphsOf(original).empty();
    for (const std::string& name : original.outputs) {
      if (name.empty()) continue;
      Define(name, Declared(name, graph), largest_input);
      all_known &= scope_.types[name].is_static();
    }
    double inner = 0;
    try {
      if (!all_known) {
        Node node = original;
        const std::vector<Type> types = InferNode(node, scope_, host_);
        for (size_t i = 0; i < types.size(); ++i) {
          if (!node.has_output(i)) continue;
          const std::string& name = node.outputs[i];
          Define(name, MergeTypes(scope_.types[name], types[i]).value_or(types[i]), largest_input);
        }
        for (const Graph* subgraph : SubgraphsOf(node)) {
          for (const std::string& name : subgraph->inputs)
            Define(name, Declared(name, *subgraph), largest_input);
          inner = std::max(inner, PeakElements(*subgraph));
        }
      }
      if (std::optional<Tensor> value = KnownValue(original))
        scope_.constants[original.outputs.at(0)] = std::move(*value);
    } catch (const std::exception&) {
      return inner;  // The oracle will say what is wrong with the node.
    }
    return inner;
  }

  // Follows the few operators with which exporters compute a shape from other shapes.
  std::optional<Tensor> KnownValue(const Node& node) const {
    constexpr int64_t kLongestShape = 64;
    if (node.op == "Constant") return ConstantValue(node);
    const Type& type = scope_.types.at(node.outputs.at(0));
    if (type.dtype != DType::kInt64 || !type.is_static() ||
        elements_.at(node.outputs[0]) > kLongestShape)
      return std::nullopt;
    std::vector<Dims> inputs;
    for (const std::string& name : node.inputs) {
      const Tensor* constant = scope_.FindConstant(name);
      if (constant && constant->rank() < 2 && constant->size() <= kLongestShape)
        inputs.push_back(constant->ToInts());
    }
    Dims numbers;
    if (node.op == "Shape" && node.attributes.empty()) {
      const Type input = scope_.TypeOf(node.inputs.at(0));
      if (input.is_static()) numbers = input.dims();
    } else if (inputs.size() < node.inputs.size()) {
      return std::nullopt;
    } else if (node.op == "Gather") {
      for (const int64_t i : inputs.at(1))
        numbers.push_back(inputs[0].at(i < 0 ? i + inputs[0].size() : i));
    } else if (node.op == "Concat") {
      for (const Dims& input : inputs) numbers.insert(numbers.end(), input.begin(), input.end());
    } else if (IsAmong(node.op, {"Cast", "Identity", "Reshape", "Squeeze", "Unsqueeze"})) {
      numbers = inputs.at(0);
    }
    if (numbers.empty()) return std::nullopt;
    return Tensor::FromInts(DType::kInt64, type.dims(), numbers);
  }

  Host& host_;
  // Declared shapes are often stale once an input's has been opened, so they are then inferred too.
  bool trusts_declarations_ = true;
  Graph scope_;
  std::map<std::string, Dim> symbols_;
  std::unordered_map<std::string, double> elements_;
};

}  // namespace

uint64_t MemoryToRead(const std::string& path, bool is_model) {
  std::error_code error;
  const auto size = static_cast<double>(std::filesystem::file_size(path, error));
  return error ? 0 : ToBytes(size * (is_model ? kCopiesOfAModelsBytes : kCopiesOfADataFile));
}

uint64_t MemoryToRun(const Case& data, Host& host) {
  double ports = 0;
  double peak = 0;
  try {
    const Graph& graph = data.model.graph();
    for (const DataSet& set : data.data_sets) {
      ShapeWalk walk(host);
      for (size_t i = 0; i < graph.inputs.size(); ++i)
        walk.Feed(graph.inputs[i], graph.TypeOf(graph.inputs[i]), set.inputs.at(i));
      const double elements = walk.PeakElements(graph);
      peak = std::max(peak, kBytesOfAnElement * elements + BytesToCompile(walk.nodes) +
                                kCopiesOfAConstant * walk.constant_bytes);
      for (const std::string& name : graph.inputs) ports += walk.BytesOf(name);
      for (const std::string& name : graph.outputs) ports += walk.BytesOf(name);
    }
    peak += kCopiesOfAModelsBytes * data.model.bytes().size();
  } catch (const std::exception&) {
    return ToBytes(peak);  // Running the case will say what is wrong with it.
  }
  return ToBytes(peak + kCopiesOfAPort * ports);
}

}  // namespace assay
