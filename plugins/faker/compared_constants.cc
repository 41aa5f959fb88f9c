#include "assay/faker/compared_constants.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <set>

#include "assay/ir/edges.h"
#include "assay/onnx/inference.h"
#include "assay/operator/record.h"

namespace assay {
namespace {

// A larger constant is data, and no list of special numbers.
constexpr int64_t kMostComparedNumbers = 64;

using operators::Keeps;
using operators::Tests;

Tests TestsOf(const Node& node) {
  return node.has_input(0) ? operators::RecordOf(node).inputs.tests : Tests::kNothing;
}

bool HoldsRealNumbers(DType dtype) { return IsFloat(dtype) || IsInteger(dtype); }

// Finds where the values of a graph and of its subgraphs come from.
class ValueSources {
 public:
  explicit ValueSources(const Graph& graph) : constants_(graph.constants) {
    ForEachNode(graph, [&](const Node& node) {
      for (const std::string& output : node.outputs) producers_[output] = &node;
      for (const Graph* inner : SubgraphsOf(node))
        constants_.insert(inner->constants.begin(), inner->constants.end());
    });
  }

  // Null for an input or a constant.
  const Node* ProducerOf(const std::string& value) const {
    return producers_.contains(value) ? producers_.at(value) : nullptr;
  }

  // Goes back through the nodes that only move or convert elements. With `by_order`, also through
  // those that keep the largest element the largest.
  std::string OriginOf(std::string value, bool by_order = false) const {
    // Subgraphs may reuse names, which could lead in a circle.
    for (size_t step = 0; step < producers_.size() && ProducerOf(value); ++step) {
      const Node& node = *ProducerOf(value);
      const Keeps needed = by_order ? Keeps::kOrder : Keeps::kGuidedElements;
      if (!node.has_input(0) || operators::RecordOf(node).inputs.keeps < needed) break;
      value = node.inputs[0];
    }
    return value;
  }

  // Empty unless the value comes from a small constant.
  std::vector<long double> NumbersOf(const std::string& value) const {
    const std::string origin = OriginOf(value);
    const Node* node = ProducerOf(origin);
    std::optional<Tensor> tensor;
    if (constants_.contains(origin)) tensor = constants_.at(origin);
    if (node && node->qualified_op() == "Constant") tensor = ConstantValue(*node);
    if (!tensor || tensor->size() > kMostComparedNumbers || !HoldsRealNumbers(tensor->dtype()))
      return {};
    std::vector<long double> numbers;
    for (int64_t i = 0; i < tensor->size(); ++i) {
      numbers.push_back(IsFloat(tensor->dtype()) ? static_cast<long double>(tensor->GetDouble(i))
                                                 : static_cast<long double>(tensor->GetInt(i)));
    }
    return numbers;
  }

 private:
  std::map<std::string, Tensor> constants_;
  std::map<std::string, const Node*> producers_;
};

// Returns the numbers at which the node's result changes, by the origin of the value it tests.
std::map<std::string, std::set<long double>> FindTurningPoints(const Graph& graph,
                                                               const ValueSources& sources) {
  std::map<std::string, std::set<long double>> points;
  ForEachNode(graph, [&](const Node& node) {
    if (node.qualified_op() == "Cast" && node.has_input(0) && node.opset >= 6 &&
        node.Get<int64_t>("to") == static_cast<int64_t>(DType::kBool))
      points[sources.OriginOf(node.inputs[0])].insert(0);
    const Tests tests = TestsOf(node);
    if (tests != Tests::kEquality && tests != Tests::kOrder) return;
    for (const size_t side : {0, 1}) {
      const std::string origin = sources.OriginOf(node.inputs.at(side));
      for (const long double number : sources.NumbersOf(node.inputs.at(1 - side))) {
        if (std::isnan(number)) continue;
        if (tests == Tests::kEquality) {
          points[origin].insert(number);
        } else if (IsInteger(graph.TypeOf(origin).dtype)) {
          points[origin].insert({number - 1, number, number + 1});
        }
      }
    }
  });
  return points;
}

std::optional<ComparedIndex> IndexOnAxis(const Node& node, const Graph& graph, long double index) {
  const Type type = graph.TypeOf(node.inputs[0]);
  if (!type.is_static()) return std::nullopt;
  const Dims dims = type.dims();
  auto axis = node.Get<int64_t>("axis", 0);
  if (axis < 0) axis += std::ssize(dims);
  if (axis < 0 || axis >= std::ssize(dims) || index < 0 || index >= dims[axis]) return std::nullopt;
  return ComparedIndex{static_cast<int64_t>(index), dims[axis],
                       NumElements(Dims(dims.begin() + axis + 1, dims.end())),
                       TestsOf(node) == Tests::kLargestIndex};
}

// A loss accepts its ignore_index among the labels, although that is no index.
bool IsIgnoredLabel(const Graph& graph, long double number) {
  return std::ranges::any_of(graph.nodes, [&](const Node& node) {
    return node.domain.empty() && node.Has("ignore_index") &&
           node.Get<int64_t>("ignore_index") == number;
  });
}

bool Allows(const InputLimits& limits, const Graph& graph, long double number) {
  if ((limits.positive && number <= 0) || (limits.nonzero && number == 0)) return false;
  return !limits.below || (number >= 0 && number < *limits.below) || IsIgnoredLabel(graph, number);
}

}  // namespace

std::map<std::string, ComparedConstants> FindComparedConstants(
    const Graph& graph, const std::map<std::string, InputLimits>& limits) {
  const ValueSources sources(graph);
  std::map<std::string, ComparedConstants> found;
  for (const auto& [origin, numbers] : FindTurningPoints(graph, sources)) {
    const Node* node = sources.ProducerOf(origin);
    const Tests tests = node ? TestsOf(*node) : Tests::kNothing;
    const bool is_index = tests == Tests::kLargestIndex || tests == Tests::kSmallestIndex;
    const std::string input =
        is_index ? sources.OriginOf(node->inputs[0], /*by_order=*/true) : origin;
    if (!limits.contains(input) || limits.at(input).decides_size) continue;
    for (const long double number : numbers) {
      if (!is_index) {
        if (Allows(limits.at(input), graph, number)) found[input].numbers.push_back(number);
      } else if (const std::optional<ComparedIndex> index = IndexOnAxis(*node, graph, number)) {
        found[input].indices.push_back(*index);
      }
    }
  }
  return found;
}

void AddComparedConstants(const ComparedConstants& constants, Tensor& tensor, Rng& rng) {
  if (!HoldsRealNumbers(tensor.dtype()) || tensor.size() == 0) return;
  const auto any_of = [&](const auto& items) { return items[rng.Int(0, std::ssize(items) - 1)]; };
  for (int64_t i = 0; !constants.numbers.empty() && i < tensor.size(); ++i) {
    if (i > 0 && rng.Int(0, 1) == 0) continue;
    const long double number = any_of(constants.numbers);
    if (IsFloat(tensor.dtype())) {
      tensor.SetDouble(i, static_cast<double>(number));
    } else if (number >= INT64_MIN && number <= INT64_MAX) {
      tensor.SetInt(i, static_cast<int64_t>(number));
    }
  }
  if (constants.indices.empty()) return;
  const ComparedIndex wanted = any_of(constants.indices);
  const auto [least, most] = std::ranges::minmax(tensor.ToDoubles());
  for (int64_t i = 0; wanted.stride > 0 && i < tensor.size(); ++i) {
    const bool in_first_row = i == wanted.index * wanted.stride;
    if (i / wanted.stride % wanted.size == wanted.index && (in_first_row || rng.Int(0, 1) == 0))
      tensor.SetDouble(i, wanted.of_largest ? most + 1 : least - 1);
  }
}

}  // namespace assay
