// Describes nodes in words, such as "Conv dilations float16". The same words say what a bug needs,
// what the fuzzer is to avoid, and what it has covered. docs/fuzzing.md lists them.
#ifndef ASSAY_PLATFORM_GRAPH_ONNX_NODE_FEATURES_H_
#define ASSAY_PLATFORM_GRAPH_ONNX_NODE_FEATURES_H_

#include <functional>
#include <set>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "assay/ir/graph.h"
#include "assay/ir/value.h"

namespace assay {

inline constexpr char kIntegerWord[] = "integer";
inline constexpr char kConstantWord[] = "constant";
inline constexpr char kEmptyWord[] = "empty";
inline constexpr char kScalarWord[] = "scalar";
inline constexpr char kSymbolicWord[] = "symbolic";
inline constexpr char kNonFiniteWord[] = "non-finite";
// These follow the name of an input that is no constant, or come before a number.
inline constexpr char kInputSuffix[] = "=input";
inline constexpr char kRankPrefix[] = "rank=";
inline constexpr char kOpsetBelowPrefix[] = "opset<";
inline constexpr char kOpsetFromPrefix[] = "opset>=";

// Operators that tools mostly implement with one piece of code.
struct OperatorFamily {
  std::string name;
  std::vector<std::string> members;
};

// Returns null if the operator has none.
const OperatorFamily* FamilyOf(const Node& node);

struct OperandFeatures {
  Type type;
  bool is_constant = false;
  // It is null if they are not known.
  const Tensor* elements = nullptr;
};

struct NodeFeatures {
  bool Has(const std::string& word) const;
  auto operator<=>(const NodeFeatures&) const = default;

  // Another domain comes first, as in "com.microsoft.Gelu".
  std::string op;
  int opset = 0;
  // These are its optional inputs, its optional outputs but the first, and the attributes that
  // differ from their defaults.
  std::set<std::string> options;
  std::set<std::string> dtypes;
  std::set<std::string> others;
};

// A text that is one word follows its attribute's name: "mode=cubic".
std::string WordOfAttribute(const std::string& key, const Attribute& attribute);

// Returns whether it is an attribute that only chooses sizes or axes. A bug that depends on a shape
// can be reached through any of those.
bool IsGeometryWord(std::string_view word);

NodeFeatures FeaturesOf(const Node& node,
                        const std::function<OperandFeatures(const std::string&)>& facts_of);

// The graph's own nodes come first, in order, and then those of its subgraphs. `inputs` may be
// empty.
std::vector<NodeFeatures> FeaturesOfNodes(Graph graph, std::span<const Value> inputs);

// A graph matches if it has, for each term, a node with all the term's words.
struct NodePattern {
  using Term = std::vector<std::string>;

  // The text has "&" between terms, and spaces between words.
  static NodePattern Parse(std::string_view text);
  static bool Fits(const Term& term, const NodeFeatures& node);

  // A pattern without terms matches nothing.
  bool Matches(std::span<const NodeFeatures> nodes) const;
  // Throws if a word is none that a node can have.
  void CheckWords() const;

  auto operator<=>(const NodePattern&) const = default;

  std::vector<Term> terms;
};

std::string ToString(const NodePattern& pattern);

}  // namespace assay

#endif  // ASSAY_PLATFORM_GRAPH_ONNX_NODE_FEATURES_H_
