#include "assay/faker/input_roles.h"

#include <algorithm>
#include <cctype>
#include <span>
#include <unordered_set>

#include "assay/faker/attention_masks.h"
#include "assay/faker/compared_constants.h"
#include "assay/ir/edges.h"

namespace assay {
namespace {

// Exporters use this number or a lower one. Every type of 16 bits holds it, and a sum of a few.
constexpr double kAdditivePadding = -10000;
// A table with no more rows is one of token types.
constexpr int64_t kMostTokenTypes = 16;

using Names = std::unordered_set<std::string>;

// A port is one input of an operator.
struct Port {
  std::string_view op;
  size_t input;
};

constexpr Port kPositionPorts[] = {{"RotaryEmbedding", 3},
                                   {"com.microsoft::EmbedLayerNormalization", 8},
                                   {"com.microsoft::GroupQueryAttention", 9},
                                   {"com.microsoft::RotaryEmbedding", 1}};
// These have 1 for a token and 0 for padding.
constexpr Port kMaskPorts[] = {{"com.microsoft::Attention", 3},
                               {"com.microsoft::EmbedLayerNormalization", 7},
                               {"com.microsoft::MultiHeadAttention", 4}};
constexpr Port kCachePorts[] = {{"Attention", 4},
                                {"Attention", 5},
                                {"com.microsoft::Attention", 4},
                                {"com.microsoft::GroupQueryAttention", 3},
                                {"com.microsoft::GroupQueryAttention", 4},
                                {"com.microsoft::MultiHeadAttention", 6},
                                {"com.microsoft::MultiHeadAttention", 7}};

bool NameHas(std::string name, std::string_view word) {
  for (char& letter : name) letter = std::tolower(static_cast<unsigned char>(letter));
  return name.find(word) != std::string::npos;
}

bool IsAmong(const Node& node, std::initializer_list<std::string_view> ops) {
  return std::ranges::count(ops, node.op) > 0;
}

bool Reads(const Node& node, size_t input, const Names& values) {
  return node.has_input(input) && values.contains(node.inputs[input]);
}

bool ReadsAny(const Node& node, const Names& values) {
  return std::ranges::any_of(node.inputs, [&](const auto& name) { return values.contains(name); });
}

bool ReadsAtAPort(const Node& node, std::span<const Port> ports, const Names& values) {
  return std::ranges::any_of(ports, [&](const Port& port) {
    return Reads(node, port.input, values) && node.qualified_op() == port.op;
  });
}

class RoleFinder {
 public:
  RoleFinder(const Graph& graph, const std::map<std::string, InputLimits>& limits)
      : graph_(graph), limits_(limits) {
    ForEachNode(graph, [&](const Node& node) { nodes_.push_back(&node); });
    if (AnyNode(WeighsScores)) probe_.emplace(graph);
    has_windows_ = AnyNode(SlidesAWindow);
    has_sums_ = AnyNode([](const Node& node) { return node.op == "ReduceSum"; });
  }

  InputRole RoleOf(const std::string& input) const {
    const Type type = graph_.TypeOf(input);
    if (!type.is_tensor() || !type.shape || type.shape->empty() || type.dtype == DType::kString ||
        IsComplex(type.dtype))
      return {};
    const size_t rank = type.shape->size();
    if (IsInteger(type.dtype) && HoldsPositions(input, rank)) return {InputRole::kPositions};
    if (rank >= 2 && ReachesAPort(Follow({input}), kMaskPorts)) return {InputRole::kMask, 0};
    if (limits_.at(input).below)
      return rank < 2 ? InputRole() : InputRole{InputRole::kTokens, PaddingToken(input)};
    if (const std::optional<InputRole> mask = AsMask(input, type.dtype)) return *mask;
    if (const std::optional<size_t> axis = rank >= 3 ? PastAxis(input, rank) : std::nullopt)
      return {.kind = InputRole::kCache, .past_axis = *axis};
    return {has_windows_ && rank >= 2 && ReachesAWindow(input) ? InputRole::kImage
                                                               : InputRole::kPlain};
  }

 private:
  bool AnyNode(const auto& test) const {
    return std::ranges::any_of(nodes_, [&](const Node* node) { return test(*node); });
  }

  // Adds all that follows from the values by moving their elements, or through these operators.
  Names Follow(Names values, std::initializer_list<std::string_view> ops = {}) const {
    for (const Node* node : nodes_) {
      if (ReadsAny(*node, values) &&
          (IsAmong(*node, ops) || (Reads(*node, 0, values) && CarriesElements(*node))))
        values.insert(node->outputs.begin(), node->outputs.end());
    }
    values.erase("");
    return values;
  }

  // Returns the first results of the nodes of this operator that read the values at that input.
  Names ResultsOf(std::string_view op, size_t input, const Names& values) const {
    Names results;
    for (const Node* node : nodes_) {
      if (node->op == op && Reads(*node, input, values) && node->has_output(0))
        results.insert(node->outputs[0]);
    }
    return results;
  }

  bool ReachesAPort(const Names& values, std::span<const Port> ports) const {
    return AnyNode([&](const Node& node) { return ReadsAtAPort(node, ports, values); });
  }

  Names EmbeddingsOf(const std::string& input) const {
    return ResultsOf("Gather", 1, Follow({input}, {"Add"}));
  }

  bool HoldsPositions(const std::string& input, size_t rank) const {
    if (!probe_ || rank > 3) return false;
    const Names carriers = Follow({input});
    if (ReachesAPort(carriers, kPositionPorts)) return true;
    const Names angles = Follow({input}, {"Einsum", "MatMul", "Mul", "Concat"});
    if (rank >= 2 && !ResultsOf("Cos", 0, angles).empty()) return true;
    if (NameHas(input, "position") || NameHas(input, "pos_id")) return true;

    // Learned positions are added to the embeddings of tokens, whose table is the larger.
    const int64_t rows = limits_.at(input).below.value_or(0);
    if (rank != 2 || rows <= kMostTokenTypes || NameHas(input, "input_ids")) return false;
    const Names sums = Follow(EmbeddingsOf(input), {"Add"});
    return std::ranges::any_of(graph_.inputs, [&](const std::string& other) {
      return limits_.at(other).below.value_or(0) > rows && !NameHas(other, "position") &&
             std::ranges::any_of(Follow(EmbeddingsOf(other), {"Add", "Mul"}),
                                 [&](const std::string& name) { return sums.contains(name); });
    });
  }

  // Some graphs make their own mask, as with `ids != 0`.
  std::optional<double> PaddingToken(const std::string& input) const {
    if (!probe_) return std::nullopt;
    std::map<std::string, ComparedConstants> compared = FindComparedConstants(graph_, limits_);
    for (const long double number : compared[input].numbers) {
      const auto token = static_cast<double>(number);
      if (probe_->EffectOf(input, token, token + 1).hides) return token;
    }
    return std::nullopt;
  }

  std::optional<InputRole> AsMask(const std::string& input, DType dtype) const {
    if (limits_.at(input).positive || limits_.at(input).nonzero) return std::nullopt;
    const bool named = NameHas(input, "mask") && !NameHas(input, "masked");
    for (const double kept : {1, 0}) {
      if (probe_ && probe_->EffectOf(input, 1 - kept, kept).hides)
        return InputRole{InputRole::kMask, 1 - kept, kept};
    }
    if (probe_ && IsFloat(dtype) && Bits(dtype) >= 16) {
      // Any summand of a Softmax would hide a score, and only attention makes it a mask.
      const MaskProbe::Effect effect = probe_->EffectOf(input, kAdditivePadding, 0);
      if (effect.hides && (effect.in_attention || named))
        return InputRole{InputRole::kMask, kAdditivePadding, 0};
    }
    if (named || (!IsFloat(dtype) && CountsForAMean(input))) return InputRole{InputRole::kMask, 0};
    return std::nullopt;
  }

  // Returns whether the input weighs other values, whose sum is then divided by its own.
  bool CountsForAMean(const std::string& input) const {
    if (!has_sums_) return false;
    const Names carriers = Follow({input});
    const Names counts = Follow(ResultsOf("ReduceSum", 0, carriers), {"Add", "Clip", "Max"});
    return !ResultsOf("Div", 1, counts).empty() &&
           AnyNode([&](const Node& node) { return node.op == "Mul" && ReadsAny(node, carriers); });
  }

  std::optional<size_t> PastAxis(const std::string& input, size_t rank) const {
    if (!probe_) return std::nullopt;
    const Names carriers = Follow({input});
    for (const Node* node : nodes_) {
      if (node->op == "Concat" && node->inputs.size() == 2 && Reads(*node, 0, carriers)) {
        const auto axis = node->Get<int64_t>("axis", 0);
        const size_t own = axis < 0 ? axis + rank : axis;
        return node->inputs[0] == input && own < rank ? own : rank - 2;
      }
      if (ReadsAtAPort(*node, kCachePorts, carriers)) return rank - 2;
    }
    return std::nullopt;
  }

  bool ReachesAWindow(const std::string& input) const {
    Names reached = {input};
    for (const Node* node : nodes_) {
      if (Reads(*node, 0, reached) && SlidesAWindow(*node)) return true;
      if (node->has_output(0) && ReadsAny(*node, reached)) reached.insert(node->outputs[0]);
    }
    return false;
  }

  const Graph& graph_;
  const std::map<std::string, InputLimits>& limits_;
  std::vector<const Node*> nodes_;
  // A graph without a Softmax has none.
  std::optional<MaskProbe> probe_;
  bool has_windows_ = false;
  bool has_sums_ = false;
};

}  // namespace

InputRoles FindInputRoles(const Graph& graph, const std::map<std::string, InputLimits>& limits) {
  const RoleFinder finder(graph, limits);
  InputRoles roles;
  for (const std::string& input : graph.inputs) roles[input] = finder.RoleOf(input);
  return roles;
}

bool SlidesAWindow(const Node& node) {
  return node.Has("kernel_shape") || node.op.find("Conv") != std::string::npos;
}

}  // namespace assay
