#include "assay/faker/weights.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numbers>
#include <set>

#include "assay/base/error.h"
#include "assay/faker/draw.h"
#include "assay/onnx/inference.h"
#include "assay/operator/record.h"

namespace assay {
namespace {

using operators::Constants;
using operators::RecordOf;

Distribution WithVariance(double variance) {
  return Uniform(-std::sqrt(3 * variance), std::sqrt(3 * variance));
}

// Returns how many terms each result of a product sums.
double FanIn(const Node& node, size_t port, const Dims& weight) {
  if (weight.size() < 2) return static_cast<double>(NumElements(weight));
  return RecordOf(node).weights.fan_in(node, port, weight);
}

// Moments estimate a value's elements. The defaults are those of a faked input.
struct Moments {
  double mean = 0;
  double variance = 1.0 / 3;

  double square() const { return mean * mean + variance; }
};

// Returns the moments of max(x, 0), for a normal x.
Moments Rectified(const Moments& x) {
  const double deviation = std::sqrt(x.variance);
  const double z = x.mean / deviation;
  const double kept = std::erfc(-z / std::numbers::sqrt2) / 2;
  const double density = std::exp(-z * z / 2) / std::sqrt(2 * std::numbers::pi);
  const double mean = x.mean * kept + deviation * density;
  return {mean, x.square() * kept + x.mean * deviation * density - mean * mean};
}

class WeightFaker {
 public:
  WeightFaker(Graph& graph, uint64_t seed, Host* parent)
      : graph_(graph), typed_(graph), seed_(seed) {
    Host host(parent);
    InferTypes(typed_, host);
    for (const auto& [name, tensor] : graph.constants) origins_[name] = name;
  }

  void Run() {
    for (const Node& node : typed_.nodes) {
      if (!node.has_output(0)) continue;
      const operators::OperatorRecord& record = RecordOf(node);
      if (record.weights.constants == Constants::kProduced) {
        origins_[node.outputs[0]] = node.outputs[0];
      } else if (record.inputs.keeps == operators::Keeps::kEachElementOnce &&
                 origins_.contains(node.inputs[0])) {
        origins_[node.outputs[0]] = origins_.at(node.inputs[0]);
      } else {
        for (size_t port = 0; port < node.inputs.size(); ++port) Fake(node, port);
        for (const std::string& output : node.outputs) moments_[output] = MomentsAfter(node);
      }
    }
    std::erase_if(graph_.nodes, [&](const Node& node) {
      return node.has_output(0) && faked_.contains(node.outputs[0]);
    });
  }

 private:
  Moments MomentsOf(const std::string& value) const {
    return moments_.contains(value) ? moments_.at(value) : Moments();
  }

  Moments MomentsAfter(const Node& node) const {
    std::vector<Moments> inputs;
    for (const std::string& input : node.inputs) {
      if (!input.empty() && !origins_.contains(input)) inputs.push_back(MomentsOf(input));
    }
    const operators::SuitableWeights& weights = RecordOf(node).weights;
    if (inputs.empty() || (weights.constants == Constants::kFactors && inputs.size() == 1))
      return {0, 1};
    Moments sum{0, 0};
    for (const Moments& input : inputs)
      sum = {sum.mean + input.mean, sum.variance + input.variance};
    const auto count = static_cast<double>(inputs.size());
    const auto [mean, variance] = inputs[0];
    switch (weights.spread) {
      case operators::Spread::kOfFirstInput:
        break;
      case operators::Spread::kSum:
        return sum;
      case operators::Spread::kAverage:
        return {sum.mean / count, sum.variance / count};
      case operators::Spread::kRectified:
        return Rectified(inputs[0]);
      case operators::Spread::kSquashed:
        return {};
      case operators::Spread::kMaximum:
        // Neighbours are alike, so their largest is only a little above the mean.
        return {mean + std::sqrt(variance) / 2, variance};
      case operators::Spread::kNormalized:
        return {0, 1};
    }
    return inputs[0];
  }

  std::optional<Distribution> DistributionFor(const Node& node, size_t port,
                                              const Dims& dims) const {
    const Distribution shift = Uniform(-0.1, 0.1);
    const Distribution scale = Uniform(0.8, 1.2);
    const Constants constants = RecordOf(node).weights.constants;
    if (constants == Constants::kFactors) {
      if (port > 1) return shift;
      return WithVariance(
          1 / (std::max(FanIn(node, port, dims), 1.0) * MomentsOf(node.inputs[1 - port]).square()));
    }
    if (constants == Constants::kNormalization && port > 0)
      return port == 1 || port == 4 ? scale : shift;
    if (constants == Constants::kEmbedding && port == 0) return WithVariance(1);
    if (constants == Constants::kSlope && port == 1) return Uniform(0.1, 0.3);
    // One number is more likely an epsilon, or a part of a formula.
    if (constants == Constants::kShift && NumElements(dims) > 1) return shift;
    if (constants == Constants::kScale && NumElements(dims) > 1) return scale;
    return std::nullopt;
  }

  void Fake(const Node& node, size_t port) {
    const auto origin = origins_.find(node.inputs[port]);
    if (origin == origins_.end() || faked_.contains(origin->second)) return;
    const std::string& name = origin->second;
    const Type stored = typed_.TypeOf(name);
    const Type used = typed_.TypeOf(node.inputs[port]);
    if (!IsFloat(stored.dtype) || !stored.is_static() || !used.is_static()) return;
    const std::optional<Distribution> distribution = DistributionFor(node, port, used.dims());
    if (!distribution) return;
    Rng rng(DeriveSeed(seed_, name));
    graph_.constants[name] = Draw(stored.dtype, stored.dims(), *distribution, rng);
    graph_.types.erase(name);
    faked_.insert(name);
  }

  Graph& graph_;
  Graph typed_;
  uint64_t seed_;
  // This maps a value that holds the elements of a constant to that constant.
  std::map<std::string, std::string> origins_;
  std::map<std::string, Moments> moments_;
  std::set<std::string> faked_;
};

}  // namespace

Graph FakeWeights(Graph graph, uint64_t seed, Host* host) {
  WeightFaker(graph, seed, host).Run();
  return graph;
}

}  // namespace assay
