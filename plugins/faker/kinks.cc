#include "assay/faker/kinks.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <unordered_set>

#include "assay/backends/reference/interpreter.h"
#include "assay/base/error.h"
#include "assay/ir/edges.h"

namespace assay {
namespace {

constexpr size_t kMostKinkedNodes = 3;
// The start of the graph runs several times, so it may hold only this much.
constexpr int64_t kMostElementsInStart = 1 << 22;
// A bound beyond this guards against overflow, and real inputs do not reach it either.
constexpr double kFarthestKink = 1e4;
// Far larger inputs than the kinks themselves could overflow elsewhere in the graph.
constexpr double kWidestRangeInKinks = 16;
constexpr double kLeastShareOfAPiece = 0.01;

// Returns the kinks that the node's attributes give, or nothing if it is no such function.
std::optional<std::vector<double>> StatedKinks(const Node& node) {
  const std::string op = node.qualified_op();
  const auto number = [&](const char* key, float fallback) -> double {
    return node.Get<float>(key, fallback);
  };
  if (op == "Clip") return {{number("min", -INFINITY), number("max", INFINITY)}};
  if (op == "HardSwish") return {{-3, 3}};
  if (op == "HardSigmoid") {
    const double alpha = number("alpha", 0.2F);
    return {{-number("beta", 0.5) / alpha, (1 - number("beta", 0.5)) / alpha}};
  }
  if (op == "ThresholdedRelu") return std::vector{number("alpha", 1)};
  if (op == "Shrink") return {{-number("lambd", 0.5), number("lambd", 0.5)}};
  if (op == "Min" || op == "Max") return std::vector<double>();
  return std::nullopt;
}

// Returns the first kinked nodes that depend on the inputs, and whose other operands do not.
std::vector<const Node*> FirstKinkedNodes(const Graph& graph, const std::set<std::string>& inputs) {
  std::unordered_set<std::string> varying(inputs.begin(), inputs.end());
  const auto varies = [&](const std::string& name) { return varying.contains(name); };
  std::vector<const Node*> found;
  int64_t elements = 0;
  for (const Node& node : graph.nodes) {
    if (node.op == "Shape" || !SubgraphsOf(node).empty() ||
        std::ranges::none_of(node.inputs, varies))
      continue;
    for (const std::string& name : node.inputs) {
      const Type type = graph.TypeOf(name);
      if (type.is_static()) elements += NumElements(type.dims());
      if (elements > kMostElementsInStart) return found;
    }
    if (StatedKinks(node) && std::ranges::count_if(node.inputs, varies) == 1)
      found.push_back(&node);
    if (found.size() == kMostKinkedNodes) break;
    if (node.has_output(0)) varying.insert(node.outputs[0]);
  }
  return found;
}

// The part of a graph that computes the operands of its first kinked nodes.
class KinkProbe {
 public:
  KinkProbe(const Graph& graph, std::vector<const Node*> nodes) : nodes_(std::move(nodes)) {
    Graph start{.inputs = graph.inputs, .opsets = graph.opsets};
    for (const Node* node : nodes_) {
      for (const std::string& name : ValuesRead(*node)) {
        if (needed_.insert(name).second) start.outputs.push_back(name);
      }
    }
    for (const Node& node : std::views::reverse(graph.nodes)) {
      if (std::ranges::none_of(node.outputs, [&](const auto& name) { return Needs(name); }))
        continue;
      start.nodes.push_back(node);
      for (const std::string& name : ValuesRead(node)) needed_.insert(name);
    }
    std::ranges::reverse(start.nodes);
    for (const auto& [name, tensor] : graph.constants) {
      if (Needs(name)) start.constants[name] = tensor;
    }
    for (const std::string& input : graph.inputs) start.types[input] = graph.TypeOf(input);
    interpreter_.emplace(std::move(start), host_);
  }

  struct Reach {
    int reached = 0;
    int missed = 0;
    std::set<double> kinks;
  };

  bool Needs(const std::string& value) const { return needed_.contains(value); }

  // Counts the pieces of the functions that the inputs reach.
  Reach Run(const std::vector<Value>& inputs) {
    const std::vector<Value> values = interpreter_->Run(inputs, host_);
    const std::vector<std::string>& names = interpreter_->graph().outputs;
    Reach reach;
    for (const Node* node : nodes_) {
      std::vector<Tensor> operands;
      for (const std::string& name : ValuesRead(*node))
        operands.push_back(values.at(std::ranges::find(names, name) - names.begin()).tensor());
      std::ranges::stable_sort(operands, std::greater(), &Tensor::size);
      std::vector<double> kinks = StatedKinks(*node).value();
      for (const Tensor& bound : std::views::drop(operands, 1)) {
        if (bound.size() == 1) kinks.push_back(bound.GetDouble(0));
      }
      std::erase_if(kinks, [](double kink) { return !(std::fabs(kink) <= kFarthestKink); });
      std::ranges::sort(kinks);
      reach.kinks.insert(kinks.begin(), kinks.end());
      std::vector<int64_t> counts(kinks.size() + 1);
      for (const double number : operands[0].ToDoubles()) {
        if (std::isfinite(number))
          ++counts[std::ranges::lower_bound(kinks, number) - kinks.begin()];
      }
      for (const int64_t count : counts)
        ++(count > kLeastShareOfAPiece * operands[0].size() ? reach.reached : reach.missed);
    }
    return reach;
  }

 private:
  const std::vector<const Node*> nodes_;
  std::unordered_set<std::string> needed_;
  // It has none of the caller's operators, whose kernels may count their calls.
  Host host_;
  std::optional<reference::Interpreter> interpreter_;
};

std::vector<OtherRange> RangesAround(const std::set<double>& kinks) {
  if (kinks.empty()) return {};
  const double low = *kinks.begin();
  const double high = *kinks.rbegin();
  std::vector<OtherRange> ranges;
  for (int width = 2; width <= kWidestRangeInKinks * std::max(-low, high); width *= 2)
    ranges.push_back({-1.0 * width, 1.0 * width});
  // This reaches a narrow middle piece, where the function reads an input itself.
  if (low < high) ranges.push_back({low - (high - low) / 2, high + (high - low) / 2});
  return ranges;
}

}  // namespace

std::optional<KinkRange> FindKinkRange(const Graph& graph, const std::set<std::string>& free,
                                       const DrawWith& draw) {
  std::optional<KinkRange> best;
  try {
    std::vector<const Node*> nodes = FirstKinkedNodes(graph, free);
    if (nodes.empty()) return std::nullopt;
    KinkProbe probe(graph, std::move(nodes));
    KinkRange trial;
    KinkProbe::Reach most = probe.Run(draw(trial));
    for (const std::string& input : free) {
      if (probe.Needs(input)) trial.inputs.insert(input);
    }
    for (const OtherRange& range : RangesAround(most.kinks)) {
      if (most.missed == 0) break;
      trial.range = range;
      KinkProbe::Reach reach = probe.Run(draw(trial));
      if (reach.reached <= most.reached) continue;
      most = std::move(reach);
      best = trial;
    }
  } catch (const Error&) {
    // Whoever runs the model will say what is wrong with it. The best range so far still helps.
    return best;
  }
  return best;
}

}  // namespace assay
