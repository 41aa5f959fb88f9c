#include "assay/tests/conformance/node_samples.h"

#include <algorithm>
#include <cmath>

#include "assay/backends/reference/interpreter.h"
#include "assay/base/error.h"
#include "assay/base/random.h"
#include "assay/cases/case_data.h"
#include "assay/faker/graphs/graph_faker.h"
#include "assay/ir/edges.h"
#include "assay/onnx/schema.h"
#include "assay/onnx/signature.h"

namespace assay {
namespace {

constexpr int64_t kMostElements = 1500;

// Operators and inputs that neither the suites nor the recipes have.
constexpr const char* kMoreNodes[] = {
    R"((float[2,2,3,4] q, float[2,1,5,4] k, float[2,1,5,3] v, bool[3,5] m, int64[2] n) => ()
       { y, a, b, c = Attention<is_causal = 1>(q, k, v, m, , , n) })",
    R"((float[2,3,8] q, float[2,2,4] k, float[2,2,6] v, float[2,1,3,4] m, float[2,2,3,2] pk,
        float[2,2,3,3] pv) => ()
       { y, a, b, c = Attention<q_num_heads = 4, kv_num_heads = 2>(q, k, v, m, pk, pv) })",
    R"((float[2,3,4] x, float[2,1,4] s, float[3,1] b) => ()
       { y, m, d = LayerNormalization<axis = 1>(x, s, b) })",
    R"((float[2,3,4] a, float[4,5] b) => () { y = Einsum<equation = "...ij,...jk">(a, b) })",
    R"((float[2,3] a, float[3,4] b) => () { y = Einsum<equation = "aB,BA">(a, b) })",
    R"((float[2,12,1] x) => () <int64 step = {3}, int64 n = {4}> { y = STFT(x, step, , n) })",
    R"((float[2,12,1] x, float[5] w) => () <int64 step = {2}> { y = STFT(x, step, w) })",
    R"((float[1,1,10,6] x) => () <float[4] s = {1, 1, 0.7, 1.5}> { y = Resize(x, , s) })",
    R"((float[2,3] x) => () { y = Bernoulli(x) })",
};

bool IsUnsigned(DType dtype) { return IsInteger(dtype) && !IsSignedInteger(dtype); }

class Sampler {
 public:
  explicit Sampler(uint64_t seed) : rng_(seed) {
    for (const CaseSource& source : FindCases({"onnx:node", "onnx:pytorch"})) {
      if (source.name.find("_expanded") != std::string::npos) continue;
      const Case data = LoadCase(source);
      std::vector<Value> inputs;
      for (const std::optional<Value>& input : data.data_sets[0].inputs) inputs.push_back(*input);
      Keep(data.model.graph(), inputs);
    }
    // The faker asks about each node before it refuses those on which inference is wrong.
    const auto evaluate = [&](const Graph& graph, std::span<const Value> inputs) {
      Keep(graph, inputs);
      return reference::Evaluate(graph, inputs);
    };
    for (int i = 0; i < 600; ++i) InventGraph({rng_.Next(), {}, evaluate}, {{{"nodes", "1"}}});
    for (const char* text : kMoreNodes) {
      const Graph graph =
          Model::FromText(StrCat(R"(<ir_version: 10, opset_import: ["": 24]> g )", text)).graph();
      std::vector<Value> inputs;
      for (const std::string& input : graph.inputs)
        inputs.emplace_back(Random(graph.TypeOf(input).dtype, graph.TypeOf(input).dims()));
      // It is picked half as often as the operator's earlier nodes together.
      for (size_t n = starts_[graph.nodes[0].op].size() / 2 + 1; n > 0; --n) Keep(graph, inputs);
    }
  }

  void Visit(int count, const std::function<void(const NodeSample&)>& visit) {
    for (const auto& [op, starts] : starts_) {
      // An operator with many attributes has many more corners.
      const std::optional<Signature> signature = SignatureOf(starts[0].node);
      const int wanted =
          count * (1 + (signature ? static_cast<int>(signature->attributes.size()) : 0));
      NodeSample last = Pick(starts);
      for (int made = 0, tries = 0; made < wanted && tries < 8 * wanted; ++tries) {
        NodeSample sample = rng_.Int(0, 3) == 0 ? Pick(starts) : last;
        try {
          for (int64_t n = rng_.Int(1, 2); n > 0; --n) Mutate(sample);
          if (!Runs(sample)) continue;
        } catch (const Error&) {
          continue;
        }
        visit(sample);
        last = std::move(sample);
        ++made;
      }
    }
  }

 private:
  template <typename T>
  T Pick(const std::vector<T>& items) {
    if (items.empty()) throw InvalidInput("there is nothing to pick");
    return items[rng_.Int(0, std::ssize(items) - 1)];
  }

  Tensor Random(DType dtype, const Dims& dims) {
    Tensor tensor(dtype, dims);
    for (int64_t i = 0; i < tensor.size(); ++i) {
      if (IsFloat(dtype)) tensor.SetDouble(i, rng_.Uniform(-2, 2));
      if (!IsFloat(dtype)) tensor.SetInt(i, rng_.Int(0, dtype == DType::kBool ? 1 : 5));
    }
    return tensor;
  }

  static bool IsSmall(const Value& value) {
    return !value.is_tensor() || value.tensor().size() <= kMostElements;
  }

  void Keep(const Graph& graph, std::span<const Value> inputs) {
    if (graph.nodes.size() != 1) return;
    NodeSample sample{graph.nodes[0]};
    for (const auto& [name, tensor] : graph.constants) sample.values[name] = tensor;
    for (size_t i = 0; i < inputs.size(); ++i) sample.values[graph.inputs[i]] = inputs[i];
    for (const auto& [key, attribute] : sample.node.attributes) {
      if (std::ranges::count(seen_[key], attribute) == 0) seen_[key].push_back(attribute);
    }
    const auto usable = [](const auto& entry) {
      return IsSmall(entry.second) && TypeOf(entry.second).known();
    };
    if (std::ranges::all_of(sample.values, usable) && !sample.node.op.starts_with("Optional"))
      starts_[sample.node.qualified_op()].push_back(std::move(sample));
  }

  static bool Runs(NodeSample& sample) {
    const std::vector<std::string> read = ValuesRead(sample.node);
    std::erase_if(sample.values,
                  [&](const auto& entry) { return std::ranges::count(read, entry.first) == 0; });
    for (const auto& [name, value] : sample.values) {
      if (!IsSmall(value)) return false;
    }
    if (!SignatureOf(sample.node) && sample.node.op != "GroupNormalization") return false;
    // The branch that is not taken has to be valid too.
    if (sample.node.op == "If") {
      NodeSample other = sample;
      Value& condition = other.values.at(other.node.inputs.at(0));
      condition = Tensor::FromInts(DType::kBool, {}, {condition.tensor().GetInt(0) == 0});
      reference::Evaluate(other.AsGraph(), other.Inputs());
    }
    sample.results = reference::Evaluate(sample.AsGraph(), sample.Inputs());
    return std::ranges::all_of(sample.results, IsSmall);
  }

  // Repeats or drops elements.
  static Tensor Refilled(const Tensor& x, const Dims& dims, DType dtype) {
    if (x.size() == 0 || x.dtype() == DType::kString || IsComplex(x.dtype()))
      throw InvalidInput("it has no numbers");
    Tensor y(dtype, dims);
    for (int64_t i = 0; i < y.size(); ++i) {
      const double number =
          std::clamp(x.GetDouble(i % x.size()), IsUnsigned(dtype) ? 0 : -1e4, 1e4);
      if (IsFloat(dtype)) y.SetDouble(i, number);
      if (!IsFloat(dtype)) y.SetInt(i, std::isnan(number) ? 0 : static_cast<int64_t>(number));
    }
    return y;
  }

  Value& PickValue(NodeSample& sample) { return sample.values.at(Pick(ValuesRead(sample.node))); }

  int64_t DrawSize() { return Pick<int64_t>({1, 1, 1, 1, 2, 3, 4, 5, 7}); }

  // Gives all axes of one size another, also where an input lists sizes.
  void ChangeOneSize(NodeSample& sample) {
    const int64_t from = Pick(PickValue(sample).tensor().dims());
    const int64_t to = DrawSize();
    for (auto& [name, value] : sample.values) {
      Tensor x = value.tensor().Clone();
      Dims dims = x.dims();
      if (x.dtype() == DType::kInt64 && x.rank() == 1 && rng_.Int(0, 1) == 0) {
        std::ranges::replace(x.mutable_elements<int64_t>(), from, to);
      } else {
        std::ranges::replace(dims, from, to);
      }
      value = dims == x.dims() ? x : Refilled(x, dims, x.dtype());
    }
  }

  void ChangeOneShape(Value& value) {
    Dims dims = value.tensor().dims();
    const int64_t choice = rng_.Int(0, 5);
    if (choice == 0 || dims.empty()) {
      dims.insert(dims.begin(), 1);
    } else if (choice == 1) {
      dims.erase(dims.begin());
    } else {
      dims[rng_.Int(0, std::ssize(dims) - 1)] = DrawSize();
    }
    value = Refilled(value.tensor(), dims, value.tensor().dtype());
  }

  void ChangeNumbers(Value& value) {
    Tensor x = value.tensor().Clone();
    if (x.size() == 0 || (!IsFloat(x.dtype()) && !IsInteger(x.dtype()))) return;
    if (IsInteger(x.dtype())) {
      x.SetInt(rng_.Int(0, x.size() - 1), rng_.Int(IsUnsigned(x.dtype()) ? 0 : -1, 5));
    } else if (x.size() <= 4) {
      x.SetDouble(rng_.Int(0, x.size() - 1), static_cast<double>(rng_.Int(1, 25)) / 10);
    } else {
      const double factor = Pick<double>({1, 1, 60});
      const double shift = Pick<double>({0, 0, 0, 100, -800});
      for (int64_t i = 0; i < x.size(); ++i) x.SetDouble(i, rng_.Uniform(-2, 2) * factor + shift);
    }
    value = x;
  }

  void ChangeAttribute(NodeSample& sample, const Signature& signature) {
    const auto [key, empty] = Pick<std::pair<std::string, Attribute>>(
        {signature.attributes.begin(), signature.attributes.end()});
    Attributes& attributes = sample.node.attributes;
    // The lists of TfIdfVectorizer only make sense together.
    if (std::holds_alternative<Subgraph>(empty) || key.starts_with("ngram") ||
        key.starts_with("pool_"))
      return;
    const int64_t choice = rng_.Int(0, 5);
    if (choice == 0) {
      attributes.erase(key);
    } else if (choice < 4 && sample.node.Has(key) && std::holds_alternative<Dims>(empty)) {
      Dims& list = std::get<Dims>(attributes[key]);
      if (!list.empty()) list[rng_.Int(0, std::ssize(list) - 1)] = rng_.Int(0, 4);
    } else if (choice < 3 && std::holds_alternative<int64_t>(empty)) {
      attributes[key] = rng_.Int(0, 1);
    } else {
      attributes[key] = Pick(seen_[key]);
    }
    // The specification allows only one of the two.
    if (sample.node.Get<std::string>("auto_pad", "NOTSET") != "NOTSET") attributes.erase("pads");
  }

  void ChangeOpset(Node& node) {
    if (!node.domain.empty() || !SubgraphsOf(node).empty()) return;
    node.opset = static_cast<int>(rng_.Int(1, LatestOpset()));
    const Signature signature =
        SignatureOf(node).value_or(Signature{.attributes = node.attributes});
    std::erase_if(node.attributes,
                  [&](const auto& entry) { return !signature.attributes.contains(entry.first); });
  }

  void ChangeType(NodeSample& sample, const Signature& signature) {
    if (!SubgraphsOf(sample.node).empty()) return;
    const Signature::Input chosen = Pick(signature.inputs);
    const DType dtype = Pick(chosen.dtypes);
    if (dtype == DType::kString || IsComplex(dtype)) return;
    for (size_t i = 0; i < sample.node.inputs.size(); ++i) {
      const Signature::Input& input = signature.inputs[std::min(i, signature.inputs.size() - 1)];
      if (!sample.node.has_input(i) || input.type_variable != chosen.type_variable) continue;
      Value& value = sample.values.at(sample.node.inputs[i]);
      value = Refilled(value.tensor(), value.tensor().dims(), dtype);
    }
  }

  void ChangePorts(Node& node) {
    const int64_t choice = rng_.Int(0, 2);
    if (choice == 0 && node.outputs.size() > 1) node.outputs.pop_back();
    if (choice == 1) node.outputs.push_back(StrCat("more", node.outputs.size()));
    if (choice == 2 && node.inputs.size() > 1)
      node.inputs[rng_.Int(1, std::ssize(node.inputs) - 1)].clear();
    while (!node.inputs.empty() && node.inputs.back().empty()) node.inputs.pop_back();
  }

  void Mutate(NodeSample& sample) {
    const Signature signature = SignatureOf(sample.node).value_or(Signature());
    switch (rng_.Int(0, 9)) {
      case 0:
        return ChangeOneSize(sample);
      case 1:
      case 2:
        return ChangeOneShape(PickValue(sample));
      case 3:
        return ChangeNumbers(PickValue(sample));
      case 4:
        return ChangeOpset(sample.node);
      case 5:
        return ChangeType(sample, signature);
      case 6:
        return ChangePorts(sample.node);
      default:
        return ChangeAttribute(sample, signature);
    }
  }

  Rng rng_;
  // By operator.
  std::map<std::string, std::vector<NodeSample>> starts_;
  // The values that each attribute has in any operator.
  std::map<std::string, std::vector<Attribute>> seen_;
};

}  // namespace

Graph NodeSample::AsGraph() const {
  Graph graph{.outputs = node.outputs, .nodes = {node}, .opsets = {{"", LatestOpset()}}};
  graph.opsets[node.domain] = node.opset;
  std::erase(graph.outputs, "");
  for (const auto& [name, value] : values) {
    graph.inputs.push_back(name);
    graph.types[name] = TypeOf(value);
  }
  return graph;
}

std::vector<Value> NodeSample::Inputs() const {
  std::vector<Value> inputs;
  for (const auto& [name, value] : values) inputs.push_back(value.Clone());
  return inputs;
}

std::string ToString(const NodeSample& sample) {
  std::string text = StrCat("opset ", sample.node.opset, ": ", ToString(sample.AsGraph()));
  for (const auto& [name, value] : sample.values)
    text += StrCat("\n", name, " = ", ToString(value));
  return text;
}

void ForEachNodeSample(uint64_t seed, int count,
                       const std::function<void(const NodeSample&)>& visit) {
  Sampler(seed).Visit(count, visit);
}

}  // namespace assay
