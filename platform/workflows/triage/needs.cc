#include "assay/workflows/triage/needs.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <ranges>
#include <set>
#include <utility>

#include "assay/base/error.h"
#include "assay/base/minimize.h"
#include "assay/dsl/values.h"
#include "assay/ir/edges.h"
#include "assay/onnx/schema.h"
#include "assay/onnx/signature.h"

namespace assay {
namespace {

// Cases of other opsets are compared with this one.
constexpr int kUsualOpset = 17;
// From this one on, the other reductions take their axes as ReduceSum does.
constexpr int kOpsetOfAxesInputs = 18;
// One other operator may have a bug of its own, so several must fail before the node's is let off.
constexpr int kStandInsToTry = 4;
constexpr int kSiblingsToTry = 3;
// A maximum and a minimum can be right although a reduction has read the wrong elements.
constexpr int kLuckySiblings = 2;
// Each takes its operand this many times.
constexpr std::pair<const char*, int> kStandIns[] = {
    {"Neg", 1}, {"Max", 2}, {"Abs", 1}, {"Sigmoid", 1},  {"Min", 2},
    {"Not", 1}, {"And", 2}, {"Or", 2},  {"Identity", 1}, {"Transpose", 1}};

bool IsValid(const Graph& graph) {
  try {
    Verify(graph);
  } catch (const Error&) {
    return false;
  }
  return std::ranges::all_of(graph.nodes, [](const Node& node) {
    return !node.domain.empty() || SinceVersion(node).has_value();
  });
}

std::vector<Signature::Input> FormalInputs(const Node& node) {
  return SignatureOf(node).value_or(Signature()).inputs;
}

bool Takes(const Node& node, size_t input, DType dtype) {
  const std::vector<Signature::Input> formal = FormalInputs(node);
  return !formal.empty() &&
         std::ranges::count(formal[std::min(input, formal.size() - 1)].dtypes, dtype) > 0;
}

bool IsLeaf(const Graph& graph, const std::string& name) {
  return graph.constants.contains(name) || std::ranges::count(graph.inputs, name) > 0;
}

// If the graph then has no output, it gets the node's first.
void DropOutput(Graph& graph, Node& node, size_t output) {
  std::erase(graph.outputs, std::exchange(node.outputs[output], ""));
  while (!node.outputs.empty() && node.outputs.back().empty()) node.outputs.pop_back();
  if (graph.outputs.empty() && node.has_output(0)) graph.outputs = {node.outputs[0]};
}

void DropLaterOutputs(Graph& graph, Node& node) {
  while (node.outputs.size() > 1) DropOutput(graph, node, node.outputs.size() - 1);
}

bool AreTwins(const Node& a, const Node& b) {
  return a.op == b.op && a.inputs == b.inputs && SameAttributes(a.attributes, b.attributes);
}

Edit WithOpset(int opset) {
  return [opset](Candidate& copy) {
    copy.graph.opsets[""] = opset;
    for (Node& node : copy.graph.nodes) {
      if (!SubgraphsOf(node).empty()) return false;
      if (node.domain.empty()) node.opset = opset;
    }
    return IsValid(copy.graph);
  };
}

// It changes the data and the targets of casts. An index or a shape takes no float, and stays.
Edit WithType(DType from, DType to) {
  return [=](Candidate& copy) {
    bool changed = false;
    for (Node& node : copy.graph.nodes) {
      for (size_t i = 0; i < node.inputs.size(); ++i) {
        const std::string& name = node.inputs[i];
        const std::vector<Tensor> tensors = copy.TensorsOf(name);
        if (!IsLeaf(copy.graph, name) || tensors.empty() || tensors[0].dtype() != from ||
            !Takes(node, i, DType::kFloat32) || !Takes(node, i, to))
          continue;
        ChangeLeaf(copy, name, [&](const Tensor& tensor) { return ConvertTensor(tensor, to); });
        changed = true;
      }
      if (node.op != "Cast" || node.Get<int64_t>("to") != static_cast<int64_t>(from)) continue;
      node.attributes["to"] = static_cast<int64_t>(to);
      changed = true;
    }
    return changed;
  };
}

// `change` returns the tensor itself where it does not apply.
Edit WithEachLeaf(Tensor (*change)(const Tensor&)) {
  return [change](Candidate& copy) {
    bool changed = false;
    for (const std::string& leaf : Leaves(copy)) {
      ChangeLeaf(copy, leaf, [&](const Tensor& tensor) {
        const bool is_number = tensor.dtype() != DType::kString && !IsComplex(tensor.dtype());
        Tensor other = is_number ? change(tensor) : tensor;
        changed |= !(other == tensor);
        return other;
      });
    }
    return changed;
  };
}

Tensor NotEmpty(const Tensor& tensor) {
  if (tensor.size() > 0) return tensor;
  Dims dims = tensor.dims();
  std::ranges::replace(dims, 0, 1);
  return Tensor::FromInts(tensor.dtype(), dims, Dims(NumElements(dims), 1));
}

Tensor NotScalar(const Tensor& tensor) {
  return tensor.rank() == 0 ? tensor.Reshaped({1}) : tensor;
}

Tensor Finite(const Tensor& tensor) {
  if (!IsFloat(tensor.dtype())) return tensor;
  Tensor finite = tensor.Clone();
  for (int64_t i = 0; i < finite.size(); ++i) {
    if (!std::isfinite(finite.GetDouble(i))) finite.SetDouble(i, 1);
  }
  return finite;
}

class NeedsFinder {
 public:
  NeedsFinder(Candidate candidate, bool has_text, BugChecker& checker, const Prober& probe)
      : case_(std::move(candidate)),
        has_text_(has_text),
        checker_(checker),
        probe_(probe),
        needs_(case_.graph.nodes.size()) {}

  NodePattern Find() {
    Ask(kSymbolicWord, [](Candidate& copy) {
      const auto before = copy.graph.types;
      for (const std::string& input : copy.graph.inputs) Declare(copy, input);
      return copy.graph.types != before;
    });
    for (size_t node = needs_.size(); node-- > 0;) AskAboutOperator(node);
    for (size_t node = 0; node < needs_.size(); ++node) {
      if (needs_[node].is_any) continue;
      FindOptions(node);
      AskAboutConstants(node);
    }
    Ask(kEmptyWord, WithEachLeaf(NotEmpty));
    Ask(kScalarWord, WithEachLeaf(NotScalar));
    Ask(kNonFiniteWord, WithEachLeaf(Finite));
    AskAboutTypes();
    AskAboutOpset();
    return Pattern();
  }

 private:
  struct NodeNeeds {
    bool is_any = false;
    std::set<std::string> options;
    std::set<std::string> others;
  };

  std::vector<NodeFeatures> Features() const {
    return FeaturesOfNodes(case_.graph, case_.inputs()[0]);
  }

  // A case that still fails takes the place of this one, if `adopts` is true.
  Probe Try(const Edit& edit, bool adopts) {
    const auto valid_edit = [&](Candidate& copy) { return edit(copy) && IsValid(copy.graph); };
    std::optional<Candidate> other = Edited(case_, valid_edit, checker_);
    if (!other) return Probe::kShowsNothing;
    const Probe outcome = probe_(other->graph, other->inputs());
    if (adopts && outcome == Probe::kFails) case_ = std::move(*other);
    return outcome;
  }

  // The edit takes away what the word says of the graph.
  void Ask(const std::string& word, const Edit& edit) {
    if (Try(edit, /*adopts=*/true) == Probe::kCured) of_graph_.insert(word);
  }

  struct Tally {
    int failed = 0;
    int cured = 0;
  };

  Tally TryEach(const std::vector<Edit>& edits, int enough_failed, int tolerated_cures) {
    Tally tally;
    for (const Edit& edit : edits) {
      if (tally.failed >= enough_failed || tally.cured > tolerated_cures) break;
      const Probe outcome = Try(edit, /*adopts=*/false);
      tally.failed += outcome == Probe::kFails ? 1 : 0;
      tally.cured += outcome == Probe::kCured ? 1 : 0;
    }
    return tally;
  }

  // Returns whether the first `most` edits that show anything all fail, and are at least `least`.
  bool AllFail(const std::vector<Edit>& edits, int least, int most) {
    const auto [failed, cured] = TryEach(edits, most, /*tolerated_cures=*/0);
    return cured == 0 && failed >= least;
  }

  // A node that only starts the graph gets its own result as its operand, to keep the shape.
  Edit WithStandIn(size_t index, const char* op, int operands) const {
    return [=](Candidate& copy) {
      Graph& graph = copy.graph;
      Node& node = graph.nodes[index];
      if (node.op == op || !node.has_output(0)) return false;
      const std::string output = node.outputs[0];
      const auto computed = std::ranges::find_if(node.inputs, [&](const std::string& name) {
        return !name.empty() && !IsLeaf(graph, name);
      });
      const bool is_read = std::ranges::any_of(graph.nodes, [&](const Node& other) {
        return std::ranges::count(ValuesRead(other), output) > 0;
      });
      std::string operand = computed != node.inputs.end() ? *computed
                            : node.has_input(0)           ? node.inputs[0]
                                                          : "";
      if (operand.empty() || (is_read && computed == node.inputs.end())) {
        const std::vector<Tensor> tensors = copy.TensorsOf(output);
        if (tensors.empty()) return false;
        operand = NameSource(graph).Fresh("operand");
        if (FindConstantNodes(graph)[index]) {
          graph.constants[operand] = tensors[0];
        } else {
          for (auto& values : copy.data_sets) values[operand] = values.at(output);
          Declare(copy, graph.inputs.emplace_back(operand));
        }
      }
      for (size_t i = 1; i < node.outputs.size(); ++i) std::erase(graph.outputs, node.outputs[i]);
      node = {.op = op,
              .inputs = std::vector(operands, operand),
              .outputs = {output},
              .name = node.name,
              .opset = graph.opsets[""]};
      const std::vector<Tensor> tensors = copy.TensorsOf(operand);
      return !graph.outputs.empty() && !tensors.empty() && Takes(node, 0, tensors[0].dtype());
    };
  }

  // The nodes are twins, and stay so.
  bool ReplaceIfAnyWillDo(const IndexList& nodes) {
    std::vector<Edit> edits;
    for (const auto& [op, operands] : kStandIns) {
      edits.emplace_back([&, replace_first = WithStandIn(nodes[0], op, operands)](Candidate& copy) {
        if (!replace_first(copy)) return false;
        for (const size_t index : nodes | std::views::drop(1)) {
          Node& twin = copy.graph.nodes[index];
          DropLaterOutputs(copy.graph, twin);
          Node like_first = copy.graph.nodes[nodes[0]];
          like_first.name = twin.name;
          like_first.outputs = twin.outputs;
          twin = std::move(like_first);
        }
        return true;
      });
    }
    if (!AllFail(edits, 2, kStandInsToTry)) return false;
    for (const size_t index : nodes) needs_[index].is_any = true;
    for (const Edit& edit : edits) {
      if (Try(edit, /*adopts=*/true) == Probe::kFails) break;
    }
    return true;
  }

  // A bug in the merging of equal nodes goes if just one of them changes.
  void AskAboutOperator(size_t index) {
    if (needs_[index].is_any || ReplaceIfAnyWillDo({index})) return;
    const std::vector<Node>& nodes = case_.graph.nodes;
    IndexList twins = Indices(index + 1);
    std::erase_if(twins, [&](size_t other) { return !AreTwins(nodes[other], nodes[index]); });
    if (twins.size() > 1) ReplaceIfAnyWillDo(twins);
  }

  void FindOptions(size_t index) {
    std::set<std::string>& options = needs_[index].options;
    // An option may be needed only for the sake of a later one, which then turns out needless.
    for (bool is_settled = false; !is_settled;) {
      is_settled = true;
      options.clear();
      const auto ask = [&](const std::string& word,
                           const std::function<void(Graph&, Node&)>& drop) {
        const Probe outcome =
            Try([&](Candidate& copy) { return drop(copy.graph, copy.graph.nodes[index]), true; },
                /*adopts=*/true);
        if (outcome == Probe::kCured) options.insert(word);
        if (outcome == Probe::kFails && !options.empty()) is_settled = false;
        return outcome;
      };
      const Node node = case_.graph.nodes[index];
      const Signature signature = SignatureOf(node).value_or(Signature());
      for (const auto& attribute : node.attributes) {
        const std::string word = WordOfAttribute(attribute.first, attribute.second);
        const auto drop = [&](Graph&, Node& own) { own.attributes.erase(attribute.first); };
        if (ask(word, drop) != Probe::kShowsNothing || attribute.first != "training_mode") continue;
        // The statistics are outputs only in that mode.
        ask(word, [&](Graph& graph, Node& own) {
          drop(graph, own);
          DropLaterOutputs(graph, own);
        });
      }
      for (size_t i = std::min(signature.inputs.size(), node.inputs.size()); i-- > 0;) {
        if (!node.has_input(i) || !signature.inputs[i].is_optional) continue;
        ask(signature.inputs[i].name, [i](Graph&, Node& own) {
          own.inputs[i].clear();
          while (!own.inputs.empty() && own.inputs.back().empty()) own.inputs.pop_back();
        });
      }
      for (size_t i = signature.optional_outputs.size(); i-- > 1;) {
        if (!case_.graph.nodes[index].has_output(i) || signature.optional_outputs[i].empty())
          continue;
        ask(signature.optional_outputs[i],
            [i](Graph& graph, Node& own) { DropOutput(graph, own, i); });
      }
    }
  }

  void AskAboutConstants(size_t index) {
    const Node node = case_.graph.nodes[index];
    std::set<std::string>& others = needs_[index].others;
    if (FindConstantNodes(case_.graph)[index]) {
      const auto unfold = [&](Candidate& copy) {
        const auto constant = copy.graph.constants.extract(node.has_input(0) ? node.inputs[0] : "");
        if (!constant) return false;
        for (auto& values : copy.data_sets) values[constant.key()] = constant.mapped();
        return Declare(copy, copy.graph.inputs.emplace_back(constant.key()));
      };
      if (Try(unfold, /*adopts=*/true) == Probe::kCured) others.insert(kConstantWord);
      return;
    }
    // With a constant first input, the node would be folded as a whole.
    if (!has_text_ || !node.has_input(0) || case_.graph.constants.contains(node.inputs[0])) return;
    const std::vector<Signature::Input> formal = FormalInputs(node);
    for (size_t i = 1; i < std::min(formal.size(), node.inputs.size()); ++i) {
      const std::string& name = node.inputs[i];
      const auto fix = [&](Candidate& copy) {
        const std::vector<Tensor> tensors = copy.TensorsOf(name);
        if (name == node.inputs[0] || tensors.size() != 1 ||
            std::erase(copy.graph.inputs, name) == 0)
          return false;
        copy.graph.constants[name] = tensors[0];
        return true;
      };
      if (Try(fix, /*adopts=*/true) == Probe::kCured) others.insert(formal[i].name + kInputSuffix);
    }
  }

  void AskAboutTypes() {
    const std::vector<NodeFeatures> features = Features();
    for (const DType dtype : AllDTypes()) {
      const std::string name = ToString(dtype);
      const auto has_type = [&](const NodeFeatures& node) { return node.dtypes.contains(name); };
      if (dtype == DType::kFloat32 || dtype == DType::kString || IsComplex(dtype) ||
          std::ranges::none_of(features, has_type) ||
          Try(WithType(dtype, DType::kFloat32), /*adopts=*/true) != Probe::kCured)
        continue;
      std::vector<Edit> other_integers;
      for (const DType other : {DType::kInt32, DType::kInt64}) {
        if (IsInteger(dtype) && other != dtype) other_integers.push_back(WithType(dtype, other));
      }
      of_graph_.insert(AllFail(other_integers, 1, 2) ? kIntegerWord : name);
    }
    // Otherwise a known bug in float32 would hide any other of that operator in float64.
    if (Try(WithType(DType::kFloat32, DType::kFloat64), /*adopts=*/false) == Probe::kCured)
      of_graph_.insert(ToString(DType::kFloat32));
  }

  void AskAboutOpset() {
    int fails = case_.graph.opsets.contains("") ? case_.graph.opsets.at("") : kUsualOpset;
    int cured = kUsualOpset;
    const auto applies = [&](int opset) {
      Candidate copy{case_.graph};
      return WithOpset(opset)(copy);
    };
    while (cured != fails && !applies(cured)) cured += cured < fails ? 1 : -1;
    if (cured == fails || Try(WithOpset(cured), /*adopts=*/true) != Probe::kCured) return;
    while (std::abs(cured - fails) > 1) {
      const int middle = (cured + fails) / 2;
      (Try(WithOpset(middle), /*adopts=*/false) == Probe::kCured ? cured : fails) = middle;
    }
    of_graph_.insert(fails < cured ? StrCat(kOpsetBelowPrefix, cured)
                                   : StrCat(kOpsetFromPrefix, fails));
    needs_opset_ = true;
  }

  bool AnySiblingWillDo(size_t index, const OperatorFamily& family) {
    std::vector<Edit> edits;
    for (const std::string& op : family.members) {
      if (op == case_.graph.nodes[index].op) continue;
      edits.emplace_back([&](Candidate& copy) {
        Node& node = copy.graph.nodes[index];
        const bool has_axes_input = node.op == "ReduceSum" && node.has_input(1);
        node.op = op;
        return !has_axes_input || node.opset >= kOpsetOfAxesInputs ||
               WithOpset(kOpsetOfAxesInputs)(copy);
      });
    }
    const auto [failed, cured] = TryEach(edits, kSiblingsToTry, kLuckySiblings);
    // Another bug seldom has the same text, or fails on just the case with these options.
    const bool is_specific = has_text_ || !needs_[index].options.empty();
    const int enough = std::min<int>(is_specific ? 1 : 2, std::ssize(edits));
    return failed >= (cured > 0 ? kSiblingsToTry : enough);
  }

  NodePattern Pattern() {
    const std::vector<NodeFeatures> features = Features();
    std::set<std::string> unplaced = of_graph_;
    NodePattern pattern;
    for (size_t i = 0; i < needs_.size(); ++i) {
      if (needs_[i].is_any) continue;
      const OperatorFamily* family = FamilyOf(case_.graph.nodes[i]);
      NodePattern::Term& term = pattern.terms.emplace_back();
      term.push_back(family && AnySiblingWillDo(i, *family) ? family->name : features[i].op);
      std::set<std::string> words = needs_[i].options;
      // A tool may stumble over an attribute that only repeats its default, and no word says that.
      std::erase_if(words, [&](const std::string& word) { return !features[i].Has(word); });
      // Beside another node, an attribute or an opset, geometry and optional inputs mostly just let
      // that show.
      const auto is_main = [&](const std::string& word) {
        return !IsGeometryWord(word) && case_.graph.nodes[i].Has(word.substr(0, word.find('=')));
      };
      if (std::ranges::any_of(words, is_main)) std::erase_if(words, std::not_fn(is_main));
      if (std::ranges::count(needs_, false, &NodeNeeds::is_any) > 1 || needs_opset_ ||
          !std::ranges::all_of(words, IsGeometryWord))
        std::erase_if(words, IsGeometryWord);
      words.insert(needs_[i].others.begin(), needs_[i].others.end());
      for (const std::string& word : of_graph_) {
        if (!features[i].Has(word)) continue;
        words.insert(word);
        unplaced.erase(word);
      }
      term.insert(term.end(), words.begin(), words.end());
    }
    if (!unplaced.empty()) pattern.terms.emplace_back(unplaced.begin(), unplaced.end());
    std::ranges::sort(pattern.terms);
    return pattern;
  }

  Candidate case_;
  const bool has_text_;
  BugChecker& checker_;
  const Prober& probe_;
  std::vector<NodeNeeds> needs_;
  // These belong to each node that has them.
  std::set<std::string> of_graph_;
  bool needs_opset_ = false;
};

}  // namespace

NodePattern FindNeeds(Candidate candidate, bool has_text, BugChecker& checker,
                      const Prober& probe) {
  return NeedsFinder(std::move(candidate), has_text, checker, probe).Find();
}

NodePattern OperatorsOf(const Graph& graph) {
  std::set<NodePattern::Term> terms;
  for (const Node& node : graph.nodes)
    terms.insert({FeaturesOf(node, [](const std::string&) { return OperandFeatures(); }).op});
  return {{terms.begin(), terms.end()}};
}

}  // namespace assay
