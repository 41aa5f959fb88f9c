// Matches a pattern by backtracking. Each step gets the rest of the match as a function.
#include <algorithm>
#include <span>
#include <utility>

#include "assay/base/text.h"
#include "assay/onnx/inference.h"
#include "assay/onnx/operators.h"
#include "assay/onnx/schema.h"
#include "assay/pass/pattern.h"
#include "assay/pass/pattern_state.h"

namespace assay {
namespace {

bool IsConstantValue(const std::string& value, const GraphEditor& editor) {
  const Node* producer = editor.ProducerOf(value);
  return producer ? producer->qualified_op() == "Constant"
                  : editor.graph().constants.contains(value);
}

}  // namespace

class internal::PatternMatcher {
 public:
  using Rest = std::function<bool()>;

  PatternMatcher(const Pattern& pattern, const Node& root, const GraphEditor& editor,
                 std::string* why_not)
      : editor_(editor), why_not_(why_not) {
    match_.editor_ = &editor;
    match_.root_ = &root;
    match_.captures_ = CapturesOf(pattern);
  }

  const Match& match() const { return match_; }

  bool MatchValue(const Pattern& pattern, const std::string& value, const Rest& rest) {
    const PatternState& state = pattern.state();
    if (value.empty())
      return state.kind == PatternState::kOptional
                 ? rest()
                 : Miss("an input is left out, where ", pattern, " is wanted");
    if (!HasTypeAndUses(state, value)) return false;
    return Capture(state.captures, value, [&] {
      if (state.kind == PatternState::kAny) return rest();
      if (state.kind == PatternState::kConstant)
        return IsConstantValue(value, editor_) ? rest() : Miss("'", value, "' is no constant");
      if (state.kind == PatternState::kNode) return MatchProducer(state, value, rest);
      return std::ranges::any_of(
          *state.parts, [&](const Pattern& part) { return MatchValue(part, value, rest); });
    });
  }

 private:
  template <typename... Parts>
  bool Miss(const Parts&... parts) {
    if (why_not_ != nullptr && std::ssize(match_.nodes_) >= deepest_miss_) {
      deepest_miss_ = std::ssize(match_.nodes_);
      *why_not_ = StrCat(parts...);
    }
    return false;
  }

  bool HasTypeAndUses(const PatternState& state, const std::string& value) {
    if (state.one_use && (editor_.CountUses(value) != 1 || editor_.IsOutput(value)))
      return Miss("'", value, "' is not read by just one node");
    if (!state.rank && !state.dtype) return true;
    const Type type = editor_.graph().TypeOf(value);
    if (state.rank && (!type.shape || std::ssize(*type.shape) != *state.rank))
      return Miss("'", value, "' is ", type, ", and not of rank ", *state.rank);
    return !state.dtype || type.dtype == *state.dtype ||
           Miss("'", value, "' is ", type, ", and not of ", *state.dtype);
  }

  bool Capture(std::span<const std::string> captures, const std::string& value, const Rest& rest) {
    if (captures.empty()) return rest();
    std::string& captured = match_.captures_.at(captures[0]);
    if (!captured.empty() && captured != value)
      return Miss(captures[0], " would be both '", captured, "' and '", value, "'");
    const std::string earlier = std::exchange(captured, value);
    if (Capture(captures.subspan(1), value, rest)) return true;
    captured = earlier;
    return false;
  }

  bool HasAttributesAndConditions(const PatternState& state, const Node& node) {
    Node whole = state.attributes.empty() ? Node() : node;
    if (!state.attributes.empty()) AddDefaultAttributes(whole);
    for (const auto& [key, wanted] : state.attributes) {
      if (IsImpliedAttribute(whole, key, wanted)) continue;
      if (!state.op.empty() && whole.Has(key) && whole.attributes.at(key).index() != wanted.index())
        throw InvalidInput("attribute '", key, "' of ", node.op,
                           " is of another type than the pattern's value");
      if (!whole.Has(key) || !SameAttributes({{key, whole.attributes.at(key)}}, {{key, wanted}}))
        return Miss(Describe(node), " has another ", key);
    }
    return std::ranges::all_of(state.conditions, [&](const auto& holds) { return holds(node); }) ||
           Miss(Describe(node), " fails the condition of Where()");
  }

  bool MatchProducer(const PatternState& state, const std::string& value, const Rest& rest) {
    const Node* node = editor_.ProducerOf(value);
    const std::string wanted = state.op.empty() ? "node" : state.op;
    if (node == nullptr) return Miss("'", value, "' comes from no ", wanted);
    if (!state.op.empty() && node->qualified_op() != state.op)
      return Miss(Describe(*node), " is no ", wanted);
    if (!node->has_output(state.output) || node->outputs[state.output] != value)
      return Miss("'", value, "' is not output ", state.output, " of ", Describe(*node));
    match_.nodes_.push_back(node);
    if (HasAttributesAndConditions(state, *node) && MatchInputsOf(state, *node, rest)) return true;
    match_.nodes_.pop_back();
    return false;
  }

  bool MatchInputsOf(const PatternState& state, const Node& node, const Rest& rest) {
    if (!state.parts) return rest();
    std::vector<std::string> inputs = node.inputs;
    while (!inputs.empty() && inputs.back().empty()) inputs.pop_back();
    if (inputs.size() > state.parts->size())
      return Miss(Describe(node), " has ", Counted(std::ssize(inputs), "input"));
    inputs.resize(state.parts->size());
    if (MatchEach(*state.parts, inputs, rest)) return true;
    std::ranges::reverse(inputs);
    return state.either_order && MatchEach(*state.parts, inputs, rest);
  }

  bool MatchEach(std::span<const Pattern> patterns, std::span<const std::string> values,
                 const Rest& rest) {
    if (patterns.empty()) return rest();
    return MatchValue(patterns[0], values[0],
                      [&] { return MatchEach(patterns.subspan(1), values.subspan(1), rest); });
  }

  const GraphEditor& editor_;
  std::string* why_not_;
  int64_t deepest_miss_ = 0;
  Match match_;
};

bool MayMatchAt(const Pattern& pattern, const Node& node) {
  using internal::PatternState;
  const PatternState& state = pattern.state();
  if (state.kind == PatternState::kNode) return state.op.empty() || state.op == node.qualified_op();
  return !state.parts || std::ranges::any_of(*state.parts, [&](const Pattern& part) {
    return MayMatchAt(part, node);
  });
}

bool MatchAt(const Pattern& pattern, const Node& node, const GraphEditor& editor,
             const std::function<bool(const Match&)>& accept, std::string* why_not) {
  if (!MayMatchAt(pattern, node)) return false;
  internal::PatternMatcher matcher(pattern, node, editor, why_not);
  // The outputs are copied, since `accept` may edit the node.
  return std::ranges::any_of(std::vector(node.outputs), [&](const std::string& output) {
    return !output.empty() &&
           matcher.MatchValue(pattern, output, [&] { return accept(matcher.match()); });
  });
}

const std::string& Match::operator[](const std::string& capture) const {
  if (const auto found = captures_.find(capture); found != captures_.end()) return found->second;
  std::vector<std::string> known;
  for (const auto& [name, value] : captures_) known.push_back(name);
  throw InvalidInput(UnknownName("capture", capture, known));
}

const Node& Match::node(const std::string& capture) const {
  const Node* producer = editor_->ProducerOf((*this)[capture]);
  if (producer == nullptr) throw InvalidInput("no node gives the capture ", capture);
  return *producer;
}

Tensor Match::constant(const std::string& capture) const {
  const Tensor* own = editor_->graph().FindConstant((*this)[capture]);
  return own ? *own : ConstantValue(node(capture));
}

}  // namespace assay
