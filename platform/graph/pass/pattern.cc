#include "assay/pass/pattern.h"

#include <algorithm>
#include <cctype>
#include <utility>

#include "assay/base/text.h"
#include "assay/onnx/operators.h"
#include "assay/onnx/schema.h"
#include "assay/pass/pattern_state.h"

namespace assay {
namespace {

using internal::PatternState;

Pattern Make(PatternState state) {
  return Pattern(std::make_shared<const PatternState>(std::move(state)));
}

Pattern Changed(const Pattern& pattern, const std::function<void(PatternState&)>& change) {
  PatternState state = pattern.state();
  change(state);
  return Make(std::move(state));
}

Pattern OfNode(const Pattern& pattern, const char* method) {
  if (pattern.state().kind == PatternState::kNode) return pattern;
  throw InvalidInput(method, " is for the pattern of an operator, and not for ", ToString(pattern));
}

}  // namespace

Pattern::Pattern(const char* capture) : Pattern(pattern::Any(capture)) {
  if (std::isupper(static_cast<unsigned char>(capture[0])) &&
      SinceVersion({.op = capture, .opset = LatestOpset()}))
    throw InvalidInput("the capture '", capture, "' would match any value; write Op(\"", capture,
                       "\")");
}
Pattern::Pattern(std::shared_ptr<const PatternState> state) : state_(std::move(state)) {}

Pattern Pattern::As(const std::string& capture) const {
  if (capture.empty()) return *this;
  return Changed(*this, [&](PatternState& state) { state.captures.push_back(capture); });
}

Pattern Pattern::WithRank(int rank) const {
  return Changed(*this, [&](PatternState& state) { state.rank = rank; });
}

Pattern Pattern::WithDType(DType dtype) const {
  return Changed(*this, [&](PatternState& state) { state.dtype = dtype; });
}

Pattern Pattern::WithOneUse() const {
  return Changed(*this, [](PatternState& state) { state.one_use = true; });
}

Pattern Pattern::With(const Attrs& attrs) const {
  return Changed(OfNode(*this, "With()"), [&](PatternState& state) {
    const Node newest{.op = state.op, .opset = LatestOpset()};
    const std::vector<std::string> known = AttributeNames(newest, /*at_any_opset=*/true);
    for (const auto& [key, attribute] : ToAttributes(attrs)) {
      if (SinceVersion(newest) && std::ranges::count(known, key) == 0)
        throw InvalidInput(state.op, ": ", UnknownName("attribute", key, known));
      state.attributes[key] = attribute;
    }
  });
}

Pattern Pattern::Where(std::function<bool(const Node&)> holds) const {
  return Changed(OfNode(*this, "Where()"),
                 [&](PatternState& state) { state.conditions.push_back(std::move(holds)); });
}

Pattern Pattern::InEitherOrder() const {
  return Changed(OfNode(*this, "InEitherOrder()"), [](PatternState& state) {
    if (!state.parts || state.parts->size() != 2)
      throw InvalidInput("InEitherOrder() needs two inputs");
    state.either_order = true;
  });
}

Pattern Pattern::AtOutput(int index) const {
  return Changed(OfNode(*this, "AtOutput()"), [&](PatternState& state) { state.output = index; });
}

std::string ToString(const Pattern& pattern) {
  const PatternState& state = pattern.state();
  const std::string captures = StrJoin(state.captures, ", ");
  if (state.kind == PatternState::kAny) return captures.empty() ? "_" : captures;
  std::vector<std::string> parts;
  for (const Pattern& part : state.parts.value_or(std::vector<Pattern>()))
    parts.push_back(ToString(part));
  std::string text = captures.empty() ? "" : captures + ": ";
  if (state.kind == PatternState::kConstant) return text + "<constant>";
  if (state.kind == PatternState::kOneOf) return StrCat(text, "(", StrJoin(parts, " or "), ")");
  if (state.kind == PatternState::kOptional) return StrCat(text, "[", parts[0], "]");
  return StrCat(text, state.op.empty() ? "_" : state.op, "(",
                state.parts ? StrJoin(parts, ", ") : "...", ")");
}

std::map<std::string, std::string> internal::CapturesOf(const Pattern& pattern) {
  std::map<std::string, std::string> captures;
  for (const std::string& capture : pattern.state().captures) captures[capture];
  if (const auto& parts = pattern.state().parts) {
    for (const Pattern& part : *parts) captures.merge(CapturesOf(part));
  }
  return captures;
}

std::vector<std::string> internal::OperatorsOf(const Pattern& pattern) {
  std::vector<std::string> names;
  if (!pattern.state().op.empty()) names.push_back(pattern.state().op);
  for (const Pattern& part : pattern.state().parts.value_or(std::vector<Pattern>())) {
    for (std::string& name : OperatorsOf(part)) names.push_back(std::move(name));
  }
  return names;
}

void RequireCapture(const Pattern& pattern, const std::string& capture) {
  std::vector<std::string> known;
  for (const auto& [name, value] : internal::CapturesOf(pattern)) known.push_back(name);
  if (std::ranges::count(known, capture) == 0)
    throw InvalidInput(UnknownName("capture", capture, known));
}

namespace pattern {

Pattern Any(const std::string& capture) { return Make({}).As(capture); }
Pattern Constant(const std::string& capture) { return Make({PatternState::kConstant}).As(capture); }
Pattern AnyOp() { return Make({PatternState::kNode}); }

Pattern Op(const std::string& op) {
  if (op.find("::") == std::string::npos && !SinceVersion({.op = op, .opset = LatestOpset()}))
    throw InvalidInput(UnknownName("operator", op, OperatorNames(LatestOpset())));
  // "::Name" is a custom operator of the default domain.
  return Make({PatternState::kNode, op.starts_with("::") ? op.substr(2) : op});
}

Pattern Op(const std::string& op, std::initializer_list<Pattern> inputs) {
  if (std::cmp_greater(inputs.size(), MostInputs(op)))
    throw InvalidInput(op, " has at most ", Counted(MostInputs(op), "input"));
  return Changed(Op(op), [&](PatternState& state) { state.parts = inputs; });
}

Pattern OneOf(std::initializer_list<Pattern> choices) {
  return Make({PatternState::kOneOf, "", choices});
}

Pattern Optional(const Pattern& present) {
  return Make({PatternState::kOptional, "", std::vector{present}});
}

}  // namespace pattern
}  // namespace assay
