#include "assay/onnx/node_features.h"

#include <algorithm>
#include <cctype>
#include <cmath>
#include <map>
#include <mutex>

#include "assay/base/error.h"
#include "assay/base/text.h"
#include "assay/ir/edges.h"
#include "assay/onnx/inference.h"
#include "assay/onnx/operators.h"
#include "assay/onnx/schema.h"
#include "assay/onnx/signature.h"

namespace assay {
namespace {

const std::vector<OperatorFamily>& Families() {
  static const std::vector<OperatorFamily> kFamilies = {
      {"reductions",
       {"ReduceMax", "ReduceSum", "ReduceMean", "ReduceL1", "ReduceMin", "ReduceProd", "ReduceL2",
        "ReduceSumSquare", "ReduceLogSum", "ReduceLogSumExp"}},
      {"arithmetic", {"Add", "Sub", "Mul", "Div"}},
      {"extremes", {"Max", "Min"}},
      {"extreme-indices", {"ArgMax", "ArgMin"}},
      {"comparisons", {"Less", "Equal", "Greater", "LessOrEqual", "GreaterOrEqual"}},
      {"logic", {"And", "Or", "Xor"}},
      {"bitwise", {"BitwiseAnd", "BitwiseOr", "BitwiseXor"}},
      {"softmaxes", {"Softmax", "LogSoftmax", "Hardmax"}},
      {"pools", {"MaxPool", "AveragePool", "LpPool"}},
      {"global-pools", {"GlobalMaxPool", "GlobalAveragePool", "GlobalLpPool"}},
      {"windows", {"HannWindow", "HammingWindow", "BlackmanWindow"}}};
  return kFamilies;
}

// The fuzzer asks for each node that it tries.
const Signature& CachedSignatureOf(const Node& node) {
  static std::mutex mutex;
  static std::map<std::pair<int, std::string>, Signature> known;
  const std::lock_guard lock(mutex);
  const auto [entry, is_new] = known.try_emplace({node.opset, node.qualified_op()});
  if (is_new) entry->second = SignatureOf(node).value_or(Signature());
  return entry->second;
}

bool HasNonFiniteElement(const Tensor& tensor) {
  return IsFloat(tensor.dtype()) &&
         !std::ranges::all_of(tensor.ToDoubles(), [](double x) { return std::isfinite(x); });
}

void AddType(const Type& type, NodeFeatures& features) {
  if (type.known()) features.dtypes.insert(ToString(type.dtype));
  if (IsInteger(type.dtype)) features.others.insert(kIntegerWord);
}

void AddInput(const OperandFeatures& input, NodeFeatures& features) {
  AddType(input.type, features);
  if (input.elements && HasNonFiniteElement(*input.elements))
    features.others.insert(kNonFiniteWord);
  if (!input.type.shape) return;
  if (input.type.shape->empty()) features.others.insert(kScalarWord);
  for (const Dim& dim : *input.type.shape) {
    if (!dim.known()) features.others.insert(kSymbolicWord);
    if (dim.known() && dim.size == 0) features.others.insert(kEmptyWord);
  }
}

std::optional<int> NumberAfter(std::string_view prefix, std::string_view word) {
  return word.starts_with(prefix) ? ParseNumber<int>(word.substr(prefix.size())) : std::nullopt;
}

std::vector<std::string> GeneralWords() {
  std::vector<std::string> words = OperatorNames(LatestOpset());
  words.insert(words.end(), {kIntegerWord, kConstantWord, kEmptyWord, kScalarWord, kSymbolicWord,
                             kNonFiniteWord});
  for (const DType dtype : AllDTypes()) words.push_back(ToString(dtype));
  for (const OperatorFamily& family : Families()) words.push_back(family.name);
  return words;
}

Node NodeOfWord(const std::string& word) {
  const size_t dot = word.rfind('.');
  if (dot == std::string::npos) return {.op = word, .opset = LatestOpset()};
  return {.op = word.substr(dot + 1), .domain = word.substr(0, dot), .opset = 1};
}

// Returns the names of the attributes, inputs and outputs of the operator or family that a word
// names.
std::vector<std::string> WordsOfOperator(const std::string& word) {
  const auto family = std::ranges::find(Families(), word, &OperatorFamily::name);
  std::vector<std::string> words;
  for (const std::string& op : family == Families().end() ? std::vector{word} : family->members) {
    Node node = NodeOfWord(op);
    for (; node.opset > 0; --node.opset) {
      const std::optional<Signature> signature = SignatureOf(node);
      if (!signature) continue;
      words.push_back(op);
      for (const Signature::Input& input : signature->inputs) words.push_back(input.name);
      for (const std::string& output : signature->optional_outputs) words.push_back(output);
      for (const auto& [key, value] : signature->attributes) words.push_back(key);
    }
  }
  return words;
}

}  // namespace

const OperatorFamily* FamilyOf(const Node& node) {
  for (const OperatorFamily& family : Families()) {
    if (node.domain.empty() && std::ranges::count(family.members, node.op) > 0) return &family;
  }
  return nullptr;
}

bool NodeFeatures::Has(const std::string& word) const {
  if (const std::optional<int> limit = NumberAfter(kOpsetBelowPrefix, word)) return opset < *limit;
  if (const std::optional<int> first = NumberAfter(kOpsetFromPrefix, word)) return opset >= *first;
  if (word == op || options.contains(word) || dtypes.contains(word) || others.contains(word))
    return true;
  const auto with_value = options.lower_bound(word + "=");
  return with_value != options.end() && with_value->starts_with(word + "=");
}

std::string WordOfAttribute(const std::string& key, const Attribute& attribute) {
  const auto* text = std::get_if<std::string>(&attribute);
  const auto is_letter = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  const bool is_word = text && !text->empty() && std::ranges::all_of(*text, is_letter);
  return is_word ? StrCat(key, "=", *text) : key;
}

bool IsGeometryWord(std::string_view word) {
  constexpr std::string_view kNames[] = {"auto_pad", "axes",    "axis",           "dilations",
                                         "pads",     "strides", "output_padding", "kernel_shape"};
  return std::ranges::count(kNames, word.substr(0, word.find('='))) > 0;
}

NodeFeatures FeaturesOf(const Node& node,
                        const std::function<OperandFeatures(const std::string&)>& facts_of) {
  NodeFeatures features{node.domain.empty() ? node.op : StrCat(node.domain, ".", node.op),
                        node.opset};
  if (const OperatorFamily* family = FamilyOf(node)) features.others.insert(family->name);
  Node plain{.op = node.op, .domain = node.domain, .opset = node.opset};
  if (!node.attributes.empty()) AddDefaultAttributes(plain);
  for (const auto& [key, attribute] : node.attributes) {
    const bool is_default =
        plain.Has(key) && SameAttributes({{key, attribute}}, {{key, plain.attributes[key]}});
    if (!is_default && !std::holds_alternative<Subgraph>(attribute))
      features.options.insert(WordOfAttribute(key, attribute));
  }
  const Signature& signature = CachedSignatureOf(node);
  for (size_t i = 1; i < signature.optional_outputs.size(); ++i) {
    if (node.has_output(i) && !signature.optional_outputs[i].empty())
      features.options.insert(signature.optional_outputs[i]);
  }
  const std::vector<Signature::Input>& formal = signature.inputs;
  bool is_constant = CapturedValues(node).empty();
  for (size_t i = 0; i < node.inputs.size(); ++i) {
    if (!node.has_input(i)) continue;
    const OperandFeatures input = facts_of(node.inputs[i]);
    AddInput(input, features);
    is_constant &= input.is_constant;
    if (i == 0 && input.type.shape)
      features.others.insert(StrCat(kRankPrefix, input.type.shape->size()));
    if (i >= formal.size()) continue;
    if (formal[i].is_optional) features.options.insert(formal[i].name);
    if (i > 0 && !input.is_constant) features.others.insert(formal[i].name + kInputSuffix);
  }
  if (is_constant) features.others.insert(kConstantWord);
  for (const std::string& output : node.outputs) {
    if (!output.empty()) AddType(facts_of(output).type, features);
  }
  return features;
}

std::vector<NodeFeatures> FeaturesOfNodes(Graph graph, std::span<const Value> inputs) {
  try {
    Host nobody;
    InferTypes(graph, nobody);
  } catch (const Error&) {  // NOLINT(bugprone-empty-catch): the types so far still serve.
  }
  std::map<std::string, OperandFeatures> facts;
  std::vector<NodeFeatures> features;
  for (const Graph* scope : WithSubgraphs(graph)) {
    for (const auto& [name, type] : scope->types) facts[name].type = type;
    for (const auto& [name, tensor] : scope->constants)
      facts[name] = {Type::Of(tensor), true, &tensor};
    for (size_t i = 0; scope == &graph && i < std::min(inputs.size(), graph.inputs.size()); ++i)
      facts[graph.inputs[i]].elements = inputs[i].is_tensor() ? &inputs[i].tensor() : nullptr;
    for (const Node& node : scope->nodes) {
      features.push_back(FeaturesOf(node, [&](const std::string& name) { return facts[name]; }));
      for (const std::string& name : node.outputs)
        facts[name].is_constant = features.back().Has(kConstantWord);
    }
  }
  return features;
}

NodePattern NodePattern::Parse(std::string_view text) {
  NodePattern pattern;
  for (const std::string& part : Split(text, '&')) {
    Term term = Split(part, ' ');
    std::erase(term, "");
    if (term.empty()) throw InvalidInput("'", text, "' has a part without words");
    pattern.terms.push_back(std::move(term));
  }
  return pattern;
}

bool NodePattern::Fits(const Term& term, const NodeFeatures& node) {
  return std::ranges::all_of(term, [&](const std::string& word) { return node.Has(word); });
}

bool NodePattern::Matches(std::span<const NodeFeatures> nodes) const {
  return !terms.empty() && std::ranges::all_of(terms, [&](const Term& term) {
    const auto fits = [&](const NodeFeatures& node) { return Fits(term, node); };
    return std::ranges::count_if(nodes, fits) >= std::ranges::count(terms, term);
  });
}

void NodePattern::CheckWords() const {
  for (const Term& term : terms) {
    std::vector<std::string> known = GeneralWords();
    for (const std::string& word : term) {
      for (std::string& own : WordsOfOperator(word)) known.push_back(std::move(own));
    }
    for (const std::string& word : term) {
      if (NumberAfter(kOpsetBelowPrefix, word) || NumberAfter(kOpsetFromPrefix, word) ||
          NumberAfter(kRankPrefix, word))
        continue;
      if (std::ranges::count(known, word.substr(0, word.find('='))) == 0)
        throw InvalidInput(UnknownName("word", word, known));
    }
  }
}

std::string ToString(const NodePattern& pattern) {
  std::vector<std::string> terms;
  for (const NodePattern::Term& term : pattern.terms) terms.push_back(StrJoin(term, " "));
  return StrJoin(terms, " & ");
}

}  // namespace assay
