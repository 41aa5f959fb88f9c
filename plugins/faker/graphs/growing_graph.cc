#include "assay/faker/graphs/growing_graph.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "assay/backends/reference/interpreter.h"
#include "assay/base/error.h"
#include "assay/faker/graphs/specified_results.h"
#include "assay/ir/edges.h"
#include "assay/ir/float_format.h"
#include "assay/onnx/full_check.h"
#include "assay/onnx/inference.h"

namespace assay::graphs {
namespace {

using operators::Overflow;

constexpr size_t kRecentNodes = 10;
// Shape inference is shown the elements of tensors up to this size.
constexpr int64_t kLongestShape = 16;

bool Lists(const std::vector<std::string>& names, const std::string& name) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

// Gives one size a name, wherever it stands at that axis of an input.
void MakeSymbolic(Graph& graph, RandomChoices& random) {
  const Shape shape = *graph.types.at(random.Pick(graph.inputs)).shape;
  if (shape.empty()) return;
  const size_t axis = random.Chance(0.6) ? 0 : random.Int(0, std::ssize(shape) - 1);
  if (!shape[axis].known()) return;
  const Dim symbol = random.Chance(0.8) ? Dim(StrCat("n", shape[axis].size)) : Dim();
  for (const std::string& input : graph.inputs) {
    Shape& other = *graph.types.at(input).shape;
    if (other.size() == shape.size() && other[axis] == shape[axis]) other[axis] = symbol;
  }
}

// Some tools tell nodes apart by their names alone.
void NameNodes(Graph& graph, int& count) {
  for (Node& node : graph.nodes) {
    node.name = StrCat(node.op, "_", count++);
    RewriteSubgraphs(node, {}, [&](Graph& inner) {
      NameNodes(inner, count);
      return true;
    });
  }
}

}  // namespace

bool Settings::Allows(const std::string& op) const { return ops.empty() || Lists(ops, op); }

bool Settings::Allows(DType dtype) const {
  return dtypes.empty() || std::find(dtypes.begin(), dtypes.end(), dtype) != dtypes.end();
}

GrowingGraph::GrowingGraph(const InventRequest& request, const Settings& settings, int opset)
    : request_(&request),
      settings_(&settings),
      graph_{.name = "fuzzed", .opsets = {{"", opset}}},
      most_elements_(settings.sweeps() || settings.is_large ? 40000 : 2500) {}

GrowingGraph::GrowingGraph(const InventRequest& request, const Settings& settings)
    : GrowingGraph(request, settings, 0) {
  const Graph& base = request.base->model.graph();
  if (request.base->inputs.size() != base.inputs.size())
    throw InvalidInput("the case does not have one value for each input");
  graph_ = base;
  graph_.opsets.emplace("", 21);
  graph_.types.clear();
  for (size_t i = 0; i < base.inputs.size(); ++i) {
    const Type declared = base.TypeOf(base.inputs[i]);
    const Value& given = request.base->inputs[i];
    graph_.types[base.inputs[i]] = declared.shape || !given.is_tensor() ? declared : TypeOf(given);
    values_[base.inputs[i]] = given;
  }
  for (const auto& [name, constant] : base.constants) values_[name] = constant;
  for (const Node& node : base.nodes) {
    std::vector<Value> inputs;
    const Graph alone = GraphOf(node, inputs);
    const std::vector<Value> results = request.evaluate(alone, inputs);
    for (size_t i = 0; i < results.size(); ++i) values_[alone.outputs[i]] = results[i];
  }
  for (const auto& [name, value] : values_) {
    if (!value.is_tensor()) continue;
    most_elements_ = std::max(most_elements_, 4 * value.tensor().size());
    if (IsFloat(value.tensor().dtype()))
      usual_magnitude_ = std::max(usual_magnitude_, Magnitude(value.tensor()));
  }
}

Tensor GrowingGraph::tensor(const std::string& name) const {
  return !name.empty() && value(name).is_tensor() ? value(name).tensor() : Tensor();
}

std::vector<std::string> GrowingGraph::Recent() const {
  std::vector<std::string> names;
  for (size_t i = nodes().size() - std::min(nodes().size(), kRecentNodes); i < nodes().size();
       ++i) {
    for (const std::vector<std::string>* side : {&nodes()[i].inputs, &nodes()[i].outputs}) {
      for (const std::string& name : *side) {
        if (!name.empty() && value(name).is_tensor()) names.push_back(name);
      }
    }
  }
  return names;
}

void GrowingGraph::NeedRoomFor(const Dims& dims) const {
  Need(NumElements(dims) <= most_elements_ && dims.size() <= 6, "a smaller tensor");
}

std::string GrowingGraph::FreshName(const char* prefix) {
  std::string name;
  do {
    name = StrCat(prefix, names_++);
  } while (values_.contains(name));
  return name;
}

std::string GrowingGraph::AddParameter(const Tensor& sample) {
  std::string name = FreshName("x");
  values_[name] = sample;
  return name;
}

std::string GrowingGraph::AddInput(const Tensor& tensor) {
  std::string name = AddParameter(tensor);
  graph_.inputs.push_back(name);
  graph_.types[name] = Type::Of(tensor);
  return name;
}

std::string GrowingGraph::AddConstant(const Tensor& tensor) {
  std::string name = FreshName("c");
  values_[name] = graph_.constants[name] = tensor;
  return name;
}

std::string GrowingGraph::FindConstant(const Tensor& tensor) const {
  for (const auto& [name, constant] : graph_.constants) {
    if (constant == tensor) return name;
  }
  return "";
}

Graph GrowingGraph::GraphOf(const Node& node, std::vector<Value>& inputs) const {
  Graph alone{.nodes = {node}, .opsets = graph_.opsets};
  for (const std::string& name : ValuesRead(node)) {
    const auto found = values_.find(name);
    if (found == values_.end()) throw InvalidInput("nothing defines '", name, "'");
    const Value& read = found->second;
    if (read.is_tensor() && read.tensor().size() <= kLongestShape) {
      alone.constants[name] = read.tensor();
    } else if (alone.types.emplace(name, TypeOf(read)).second) {
      alone.inputs.push_back(name);
      inputs.push_back(read);
    }
  }
  for (const std::string& name : node.outputs) {
    if (!name.empty()) alone.outputs.push_back(name);
  }
  return alone;
}

std::vector<Value> GrowingGraph::Compute(const Graph& graph, std::span<const Value> inputs) const {
  return settings_->asks_oracle ? request_->evaluate(graph, inputs)
                                : reference::Evaluate(graph, inputs);
}

// Repeats integer arithmetic in float64. A sum is taken of magnitudes, so that it fits in any
// order.
void GrowingGraph::NeedNoOverflow(const Node& node, const Tensor& result) const {
  const DType dtype = result.dtype();
  if (!IsInteger(dtype)) return;
  const operators::OperatorRecord& record = operators::RecordOf(node);
  const Overflow overflow = record.fuzzing.overflow;
  if (overflow == Overflow::kNever || (overflow == Overflow::kIfSigned && !IsSignedInteger(dtype)))
    return;
  const bool sums_data = overflow == Overflow::kInSumOfData;
  // A scatter sums only with some of its reductions.
  if (sums_data && record.bound({node}).kind == operators::ErrorBound::kExact) return;
  const bool sums = sums_data || overflow == Overflow::kInSum;

  Graph wide{.outputs = node.outputs, .nodes = {node}, .opsets = graph_.opsets};
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    if (!node.has_input(i)) continue;
    Tensor operand = tensor(node.inputs[i]);
    if (i != 1 || !sums_data) {
      std::vector<double> numbers = operand.ToDoubles();
      for (double& number : numbers) number = sums ? std::fabs(number) : number;
      operand = Tensor::FromDoubles(DType::kFloat64, operand.dims(), numbers);
    }
    wide.constants[wide.nodes[0].inputs[i] = StrCat("operand", i)] = operand;
  }
  const Tensor exact = Compute(wide, {}).at(0).tensor();
  const double range = std::ldexp(1, Bits(dtype) - 1);
  for (int64_t i = 0; i < exact.size(); ++i)
    Need(std::fabs(exact.GetDouble(i) - (sums ? 0 : result.GetDouble(i))) < range, "no overflow");
}

// In a graph, results stay small enough for the next operator to square them.
void GrowingGraph::NeedInRange(const Node& node, const Tensor& result) const {
  NeedRoomFor(result.dims());
  if (!IsFloat(result.dtype())) return;
  if (settings_->sweeps() && operators::RecordOf(node).fuzzing.range >= ValueRange::kInfinite)
    return;
  const double largest = LargestFinite(result.dtype());
  const double limit = settings_->sweeps() || largest < 1e3 ? largest : largest < 1e5 ? 250 : 1e4;
  Need(Magnitude(result) <= std::max(limit, 16 * usual_magnitude_), "a smaller result");
}

NodeFeatures GrowingGraph::FeaturesOf(const Node& node,
                                      const std::vector<Type>& output_types) const {
  return assay::FeaturesOf(node, [&](const std::string& name) -> OperandFeatures {
    const size_t port = std::ranges::find(node.outputs, name) - node.outputs.begin();
    if (port < output_types.size()) return {output_types[port]};
    const Value& own = value(name);
    return {TypeOf(own), IsConstant(name), own.is_tensor() ? &own.tensor() : nullptr};
  });
}

// Finish() has the last word, but it costs a whole graph to find a pattern only there.
void GrowingGraph::NeedNothingAvoided(const Node& node,
                                      const std::vector<Type>& output_types) const {
  if (settings_->avoided.empty()) return;
  std::vector<NodeFeatures> features = {FeaturesOf(node, output_types)};
  const auto fits = [&](const NodePattern::Term& term) {
    return NodePattern::Fits(term, features[0]);
  };
  for (const NodePattern& pattern : settings_->avoided) {
    if (std::ranges::none_of(pattern.terms, fits)) continue;
    for (size_t i = features.size() - 1; pattern.terms.size() > 1 && i < nodes().size(); ++i)
      features.push_back(FeaturesOf(nodes()[i]));
    Need(!pattern.Matches(features), "nothing that is to be avoided");
  }
}

void GrowingGraph::Add(Node node) {
  // Rounding decides how many computed numbers are equal, and so the shape that later nodes get.
  if (operators::RecordOf(node).fuzzing.needs_unrounded_input &&
      IsFloat(tensor(node.inputs.at(0)).dtype())) {
    Need(IsConstant(node.inputs[0]) || std::ranges::count(graph_.inputs, node.inputs[0]) > 0,
         "numbers that nothing has rounded");
  }
  graph_.opsets.emplace(node.domain, node.opset);
  std::vector<Value> inputs;
  const Graph alone = GraphOf(node, inputs);
  Host nobody;
  Node inferred = node;
  const std::vector<Type> types = InferNode(inferred, alone, nobody);
  for (const Type& type : types) {
    if (type.is_static()) NeedRoomFor(type.dims());
  }
  if (node.op == "Cast" || node.op == "CastLike")
    Need(settings_->Allows(types.at(0).dtype), "one of the types that were asked for");
  NeedNothingAvoided(node, types);
  const std::vector<Value> results = Compute(alone, inputs);
  for (size_t i = 0, next = 0; i < node.outputs.size(); ++i) {
    if (!node.has_output(i)) continue;
    const Value& result = results.at(next++);
    Need(Conforms(result, types.at(i)), "the shape that ONNX infers");
    if (result.is_tensor()) NeedInRange(node, result.tensor());
    values_[node.outputs[i]] = result;
  }
  std::vector<Tensor> operands;
  for (const std::string& name : node.inputs) operands.push_back(tensor(name));
  const Tensor first = tensor(alone.outputs.at(0));
  NeedSpecifiedResult(node, operands, first);
  NeedNoOverflow(node, first);
  graph_.nodes.push_back(std::move(node));
}

void GrowingGraph::Restore(Node node, const GrowingGraph& earlier) {
  for (const std::string& name : ValuesRead(node)) {
    if (value(name) != earlier.value(name)) return Add(std::move(node));
  }
  graph_.nodes.push_back(std::move(node));
}

std::vector<Node> GrowingGraph::Cut(size_t first) {
  std::vector<Node> tail(graph_.nodes.begin() + first, graph_.nodes.end());
  graph_.nodes.resize(first);
  return tail;
}

// The oracle does not round between nodes, and the growing graph does. They should roughly agree.
void GrowingGraph::NeedWellConditioned(const Graph& graph, const std::vector<Value>& inputs) const {
  const std::vector<Value> results = request_->evaluate(graph, inputs);
  for (size_t output = 0; output < results.size(); ++output) {
    const Tensor rounded = tensor(graph.outputs[output]);
    if (!IsOrdinary(rounded.dtype())) continue;
    const Tensor& exact = results[output].tensor();
    Need(exact.dims() == rounded.dims(), "a shape that rounding does not change");
    int64_t far_off = 0;
    for (int64_t i = 0; i < exact.size(); ++i) {
      const double number = exact.GetDouble(i);
      far_off += std::fabs(number - rounded.GetDouble(i)) > std::fabs(number) / 16;
    }
    Need(far_off * 8 <= exact.size(), "outputs that rounding does not swamp");
  }
}

FakeCase GrowingGraph::Finish(RandomChoices& random) const {
  Graph graph = graph_;
  graph.outputs.clear();
  for (const std::string& name : graph_.outputs) {
    if (!Lists(graph.outputs, name)) graph.outputs.push_back(name);
  }
  const std::unordered_map<std::string, int> uses = CountUses(graph);
  for (const Node& node : graph.nodes) {
    for (size_t i = 0; i < node.outputs.size(); ++i) {
      if (node.has_output(i) && !uses.contains(node.outputs[i]) &&
          (i == 0 || settings_->sweeps() || random.Chance(0.8)))
        graph.outputs.push_back(node.outputs[i]);
    }
  }
  const size_t kept = request_->base ? request_->base->inputs.size() : 0;
  std::vector<Value> inputs;
  for (const std::string& name : std::exchange(graph.inputs, {})) {
    if (inputs.size() >= kept && !uses.contains(name)) continue;
    graph.inputs.push_back(name);
    inputs.push_back(value(name));
  }
  std::erase_if(graph.constants, [&](const auto& entry) { return !uses.contains(entry.first); });
  while (!request_->base && !inputs.empty() && random.Chance(0.15)) MakeSymbolic(graph, random);
  if (int count = 0; !request_->base) NameNodes(graph, count);
  if (!settings_->avoided.empty()) {
    const std::vector<NodeFeatures> features = FeaturesOfNodes(graph, inputs);
    for (const NodePattern& pattern : settings_->avoided)
      Need(!pattern.Matches(features), "nothing that is to be avoided");
  }

  Graph typed = graph;
  Host nobody;
  InferTypes(typed, nobody);
  // ONNX's inference can go wrong where it knows less than it did for the node alone.
  for (const auto& [name, type] : typed.types)
    Need(Conforms(value(name), type), "the shape that ONNX infers");
  graph.types.clear();
  for (const std::string& name : graph.inputs) graph.types[name] = typed.TypeOf(name);
  for (const std::string& name : graph.outputs) {
    Type& type = graph.types[name] = typed.TypeOf(name);
    if (!value(name).is_tensor() || type.optional) continue;
    type.dtype = tensor(name).dtype();
    if (!type.shape) type.shape = Shape(tensor(name).rank());
  }
  if (graph.nodes.size() > 1 && !request_->base) NeedWellConditioned(graph, inputs);
  FakeCase made{std::move(graph), std::move(inputs)};
  FullCheck(made.model);
  return made;
}

}  // namespace assay::graphs
