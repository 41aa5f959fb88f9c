// What a Pattern is made of.
#ifndef ASSAY_PLATFORM_GRAPH_PASS_PATTERN_STATE_H_
#define ASSAY_PLATFORM_GRAPH_PASS_PATTERN_STATE_H_

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "assay/pass/pattern.h"

namespace assay::internal {

struct PatternState {
  enum Kind { kAny, kConstant, kNode, kOneOf, kOptional };

  Kind kind = kAny;
  // It is empty for any operator.
  std::string op;
  // These are a node's inputs, or the choices. They are absent if any inputs will do.
  std::optional<std::vector<Pattern>> parts;
  std::vector<std::string> captures;
  std::optional<int> rank;
  std::optional<DType> dtype;
  bool one_use = false;
  Attributes attributes;
  std::vector<std::function<bool(const Node&)>> conditions;
  bool either_order = false;
  int output = 0;
};

// Returns each capture of the pattern and of its parts, with an empty value.
std::map<std::string, std::string> CapturesOf(const Pattern& pattern);
// Returns the operators that the pattern names, at any depth.
std::vector<std::string> OperatorsOf(const Pattern& pattern);

}  // namespace assay::internal

#endif  // ASSAY_PLATFORM_GRAPH_PASS_PATTERN_STATE_H_
