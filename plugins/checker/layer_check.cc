#include "assay/checker/layer_check.h"

#include <algorithm>
#include <set>
#include <unordered_map>

#include "assay/base/error.h"
#include "assay/base/text.h"
#include "assay/checker/exposure.h"
#include "assay/checker/spread.h"
#include "assay/ir/float_format.h"

namespace assay {
namespace {

// One run shows at most about this much, or as much as the weights take.
constexpr int64_t kMostExposedBytes = 256 << 20;
// From this many weights on, each further run of the backend takes seconds.
constexpr int64_t kManyWeights = 50'000'000;
// A node that fails is judged again with so many rounds of the nodes before it.
constexpr int kMostMerges = 2;
// If their bound is wider than the node's own by more than this factor, it excuses nothing.
constexpr double kMostWidening = 16;
// Hidden digits are traced through so many nodes, if they excuse a jump or a larger error than
// this.
constexpr int kMostStepsBack = 3;
constexpr double kLargestSmoothError = 0.05;

using NamedValues = std::unordered_map<std::string, Value>;
using Names = std::vector<std::string>;

bool HasAll(const NamedValues& values, const Names& names) {
  return std::ranges::all_of(names, [&](const std::string& name) { return values.contains(name); });
}

bool MayRestOnHiddenDigits(const TracedNode& node, const PartJudgement& judgement) {
  using operators::ErrorBound;
  // The bounds of an index follow the backend's answer, so it shows no error.
  if (node.form == ErrorBound::kExtremeIndex || node.form == ErrorBound::kTopK) return true;
  const bool jumps = node.kind == ErrorBound::kExact || node.form == ErrorBound::kQuantization;
  return judgement.outputs[0].accuracy.worst_error > (jumps ? 0 : kLargestSmoothError);
}

// Judges the layers between the values of one exposure.
class LayerJudge {
 public:
  LayerJudge(const TracedGraph& traced, const Part& whole, const std::vector<Value>& actual,
             const decltype(Evidence::run_graph)& run_graph, const std::string& arithmetic,
             Host& host)
      : traced_(traced),
        whole_(whole),
        actual_(actual),
        run_graph_(run_graph),
        arithmetic_(arithmetic),
        parsed_arithmetic_(ParseArithmetic(arithmetic)),
        host_(host) {}

  // Throws if the backend refuses or fails a run.
  LayerVerdict Judge(const std::unordered_set<std::string>& exposed) {
    exposed_ = &exposed;
    verdict_ = {.covers_outputs = true};
    std::vector<Graph> layers;
    std::set<std::string> needed;
    runs_ = 0;
    judged_all_ = true;
    int64_t most_bytes = 0;
    for (const auto& [name, weight] : traced_.graph.constants) most_bytes += weight.byte_size();
    most_bytes = std::max(most_bytes, kMostExposedBytes);
    int64_t bytes = 0;
    for (const Node& node : traced_.graph.nodes) {
      Names outputs = node.outputs;
      std::erase_if(outputs, [&](const std::string& name) { return !exposed.contains(name); });
      if (outputs.empty()) continue;
      const Graph& layer = layers.emplace_back(LayerFor(outputs, {}));
      for (const std::string& name : EndsOf(layer)) {
        const TracedValue* value = traced_.Find(name);
        if (needed.insert(name).second && value && value->type.known())
          bytes += value->elements * ElementSize(value->type.dtype);
      }
      if (bytes < most_bytes) continue;
      JudgeInOneRun(std::exchange(layers, {}), std::exchange(needed, {}));
      if (verdict_.fault) break;
      bytes = 0;
    }
    if (!layers.empty()) JudgeInOneRun(layers, needed);
    return std::move(verdict_);
  }

  // If one run showed all the values and each layer passed, that run is a correct one. This returns
  // the bound that its errors give, if those of the graph's own run are within it.
  std::optional<double> HoldOutputsToCheckedRun() const {
    if (runs_ != 1 || !judged_all_ || !whole_.exact) return std::nullopt;
    double bound = 0;
    for (size_t i = 0; i < actual_.size(); ++i) {
      if (actual_[i] == last_outputs_[i]) continue;
      Spread spread((*whole_.exact)[i], actual_[i], Spread::kNormsOfOneRun);
      spread.Add(last_outputs_[i]);
      if (!IsFloat(TypeOf(actual_[i]).dtype) || spread.misses() > 0 || spread.Doubt())
        return std::nullopt;
      bound = std::max(bound, spread.Bound());
    }
    return bound;
  }

 private:
  static Names EndsOf(const Graph& layer) {
    Names names = layer.inputs;
    names.insert(names.end(), layer.outputs.begin(), layer.outputs.end());
    return names;
  }

  Graph LayerFor(const Names& outputs, const std::set<std::string>& hidden) const {
    return PartOf(traced_, outputs, [&](const std::string& name) {
      return exposed_->contains(name) && !hidden.contains(name);
    });
  }

  // Returns the graph's inputs and outputs, and these values.
  NamedValues RunExposing(const std::set<std::string>& names) {
    Graph graph = traced_.graph;
    const std::set<std::string> own(graph.outputs.begin(), graph.outputs.end());
    for (const std::string& name : names) {
      const TracedValue* value = traced_.Find(name);
      if (!value || own.contains(name)) continue;
      graph.outputs.push_back(name);
      graph.types[name] = value->type;
    }
    std::vector<Value> outputs = run_graph_(graph, whole_.inputs);
    if (outputs.size() != graph.outputs.size()) {
      throw BackendFailure("it gave ", Counted(std::ssize(outputs), "output"), " instead of ",
                           graph.outputs.size());
    }
    // A backend may fuse a further output away, and still be right on the model as it was given.
    for (size_t i = actual_.size(); i < outputs.size(); ++i) {
      if (outputs[i].is_none() && graph.TypeOf(graph.outputs[i]).is_tensor())
        throw BackendFailure("it gave nothing for '", graph.outputs[i], "'");
    }
    verdict_.covers_outputs &= std::equal(actual_.begin(), actual_.end(), outputs.begin());
    NamedValues values;
    for (size_t i = 0; i < outputs.size(); ++i) values[graph.outputs[i]] = std::move(outputs[i]);
    for (size_t i = 0; i < graph.inputs.size(); ++i) values[graph.inputs[i]] = whole_.inputs[i];
    return values;
  }

  Part PartFor(const Graph& layer, const NamedValues& values) const {
    Part part{layer};
    for (const std::string& name : layer.inputs) {
      part.inputs.push_back(values.at(name));
      const TracedValue* value = traced_.Find(name);
      if (value && value->rounded_to != DType::kUndefined)
        part.inexact[name] = reference::HeldIn(value->rounded_to, parsed_arithmetic_);
    }
    return part;
  }

  static std::vector<Value> OutputsOf(const Graph& layer, const NamedValues& values) {
    std::vector<Value> outputs;
    for (const std::string& name : layer.outputs) outputs.push_back(values.at(name));
    return outputs;
  }

  // Returns nothing if the oracle refuses the backend's values, as it does an index out of range.
  std::optional<PartJudgement> TryToJudge(const Graph& layer, const NamedValues& values) const {
    try {
      return JudgePart(PartFor(layer, values), OutputsOf(layer, values), arithmetic_, host_);
    } catch (const Error& error) {
      if (error.kind() != ErrorKind::kInvalidInput) throw;
      return std::nullopt;
    }
  }

  // A compiler may show a value and yet compute it again, in another way, within its reader.
  std::optional<PartJudgement> JudgeMerged(Graph layer, const PartJudgement& alone,
                                           const NamedValues& values) {
    const size_t reader = traced_.values.at(layer.outputs[0]).producer;
    const DType dtype = TypeOf(values.at(layer.outputs[0])).dtype;
    const double widest = kMostWidening * std::max(alone.outputs[0].accuracy.bound,
                                                   IsFloat(dtype) ? Epsilon(dtype) : 0);
    std::set<std::string> hidden;
    for (int round = 0; round < kMostMerges; ++round) {
      const size_t before = hidden.size();
      for (const std::string& name : layer.inputs) {
        const TracedValue* value = traced_.Find(name);
        if (value && value->rounded_to != DType::kUndefined &&
            MayMergeInto(traced_, value->producer, reader))
          hidden.insert(name);
      }
      if (hidden.size() == before) break;
      layer = LayerFor(layer.outputs, hidden);
      Names ends = EndsOf(layer);
      const bool has_all = HasAll(values, ends);
      // The values in between stay outputs, so that the node is compiled as it was.
      ends.insert(ends.end(), hidden.begin(), hidden.end());
      const std::optional<PartJudgement> judgement =
          TryToJudge(layer, has_all ? values : RunExposing({ends.begin(), ends.end()}));
      if (judgement && judgement->Passes() && judgement->outputs[0].accuracy.bound <= widest)
        return judgement;
    }
    return std::nullopt;
  }

  // A node passes on digits that its inputs may hide, but the nodes that gave those inputs may
  // show that they hide none: a Relu's zeros are exact. Returns the fault if that is so.
  std::optional<PartJudgement> JudgeWithoutHiddenDigits(const Graph& layer,
                                                        const PartJudgement& judgement,
                                                        const NamedValues& values) const {
    const size_t reader = traced_.values.at(layer.outputs[0]).producer;
    Part part = PartFor(layer, values);
    if (part.inexact.empty() || !MayRestOnHiddenDigits(traced_.nodes[reader], judgement))
      return std::nullopt;
    part.inexact.clear();
    PartJudgement strict = JudgePart(part, OutputsOf(layer, values), arithmetic_, host_);
    if (!strict.HasFault() || !strict.is_derived) return std::nullopt;
    Graph longer = layer;
    std::set<std::string> hidden;
    for (int round = 0; round < kMostStepsBack; ++round) {
      for (const std::string& name : longer.inputs) {
        const TracedValue* value = traced_.Find(name);
        if (!value || value->rounded_to == DType::kUndefined) continue;
        const TracedNode& producer = traced_.nodes[value->producer];
        if (producer.is_element_wise || producer.form == operators::ErrorBound::kMonotone)
          hidden.insert(name);
      }
      longer = LayerFor(layer.outputs, hidden);
      if (!HasAll(values, longer.inputs)) break;
      const std::optional<PartJudgement> other = TryToJudge(longer, values);
      if (other && other->is_derived && other->HasFault()) return strict;
    }
    return std::nullopt;
  }

  std::string DescribeLayer(const Graph& layer, const std::string& value) const {
    const Node& last = traced_.graph.nodes[traced_.values.at(value).producer];
    Names operators;
    for (const Node& node : layer.nodes) {
      const TracedValue* own = node.outputs.empty() ? nullptr : traced_.Find(node.outputs[0]);
      if (own && !own->is_constant && IsFloat(own->type.dtype) && node != last)
        operators.push_back(node.op);
    }
    if (operators.empty()) return Describe(last);
    constexpr size_t kMostListed = 8;
    if (operators.size() > kMostListed) {
      operators.erase(operators.begin(), operators.end() - kMostListed);
      operators[0] = "...";
    }
    return StrCat(Describe(last), ", or the nodes fused with it (", StrJoin(operators, ", "), ")");
  }

  void Record(const Graph& layer, const PartJudgement& judgement, const NamedValues& values) {
    for (const ValueJudgement& output : judgement.outputs) {
      const std::string& name = output.accuracy.value;
      const TracedValue& value = traced_.values.at(name);
      // Shapes and indices that are right would only crowd the table.
      if (output.fault || (!value.is_constant && value.type.dtype != DType::kInt64)) {
        Accuracy& row = verdict_.accuracy.emplace_back(output.accuracy);
        row.op = traced_.graph.nodes[value.producer].qualified_op();
        row.is_layer = true;
      }
      if (output.fault && !verdict_.fault) {
        verdict_.fault = {DescribeLayer(layer, name),
                          *output.fault + " (judged on the backend's own inputs to it)" +
                              AdviceOnArithmetic(PartFor(layer, values), OutputsOf(layer, values),
                                                 judgement, arithmetic_, host_),
                          name};
      }
      if (output.doubt && !verdict_.doubt) {
        verdict_.doubt = output.doubt;
        verdict_.doubt->message.insert(0, DescribeLayer(layer, name) + ": ");
      }
    }
  }

  void JudgeInOneRun(const std::vector<Graph>& layers, const std::set<std::string>& needed) {
    const NamedValues values = RunExposing(needed);
    ++runs_;
    last_outputs_ = OutputsOf(traced_.graph, values);
    for (const Graph& layer : layers) {
      const size_t place = traced_.values.at(layer.outputs[0]).producer;
      const ProfileRange range(host_, StrCat("node ", place + 1, " of ", traced_.nodes.size(), ", ",
                                             Describe(traced_.graph.nodes[place])));
      std::optional<PartJudgement> judgement = TryToJudge(layer, values);
      verdict_.covers_outputs &= judgement.has_value();
      judged_all_ &= judgement.has_value();
      if (!judgement) continue;
      if (!judgement->HasFault()) {
        judgement = JudgeWithoutHiddenDigits(layer, *judgement, values).value_or(*judgement);
      } else {
        judgement = JudgeMerged(layer, *judgement, values).value_or(*judgement);
      }
      Record(layer, *judgement, values);
      if (verdict_.fault) return;
    }
  }

  const TracedGraph& traced_;
  const Part& whole_;
  const std::vector<Value>& actual_;
  const decltype(Evidence::run_graph)& run_graph_;
  const std::string& arithmetic_;
  const Arithmetic parsed_arithmetic_;
  Host& host_;
  const std::unordered_set<std::string>* exposed_ = nullptr;
  LayerVerdict verdict_;
  int runs_ = 0;
  bool judged_all_ = true;
  std::vector<Value> last_outputs_;
};

// A quantiser can swallow the error of a fused kernel, so that equal outputs do not show that
// exposing has changed nothing.
bool HasQuantizer(const TracedGraph& traced) {
  constexpr int64_t kLevelOfInt8 = 4;
  return std::ranges::any_of(traced.graph.nodes, [](const Node& node) {
    return node.op.ends_with("QuantizeLinear") || node.op == "DynamicQuantizeMatMul" ||
           (node.op == "MatMulNBits" && node.Get<int64_t>("accuracy_level", 0) == kLevelOfInt8);
  });
}

bool HasManyWeights(const Graph& graph) {
  int64_t count = 0;
  for (const auto& [name, weight] : graph.constants) count += weight.size();
  return count >= kManyWeights;
}

bool HasValue(const Graph& graph, const std::string& name) {
  return std::ranges::any_of(
      graph.nodes, [&](const Node& node) { return std::ranges::count(node.outputs, name) > 0; });
}

}  // namespace

LayerVerdict CheckLayers(const Part& whole, const std::vector<Value>& actual,
                         const decltype(Evidence::run_graph)& run_graph,
                         const std::string& arithmetic, Host& host) {
  const TracedGraph traced = Trace(whole.graph, whole.inputs, host);
  LayerJudge judge(traced, whole, actual, run_graph, arithmetic, host);
  const std::unordered_set<std::string> outputs(whole.graph.outputs.begin(),
                                                whole.graph.outputs.end());
  std::optional<LayerVerdict> finest;
  std::string obstacle = "it has no inner tensor";
  std::unordered_set<std::string> previous;
  for (const Exposure exposure :
       {Exposure::kEveryValue, Exposure::kBetweenProducts, Exposure::kBetweenBlocks}) {
    std::unordered_set<std::string> exposed = ValuesToExpose(traced, exposure);
    if (std::ranges::all_of(exposed, [&](const auto& name) { return outputs.contains(name); }))
      break;
    if (exposed == previous) continue;
    previous = std::move(exposed);
    LayerVerdict verdict;
    try {
      verdict = judge.Judge(previous);
    } catch (const Error& error) {
      obstacle =
          StrCat("with inner values as outputs, the backend failed: ", OneLine(error.what()));
      continue;
    }
    if (verdict.fault && !HasValue(whole.graph, verdict.fault->value)) verdict.fault->value.clear();
    if (finest && !verdict.fault) verdict.accuracy = finest->accuracy;
    if (exposure == Exposure::kEveryValue && !verdict.covers_outputs && !verdict.fault &&
        !verdict.doubt && HasManyWeights(traced.graph) && !HasQuantizer(traced)) {
      verdict.bound_of_outputs = judge.HoldOutputsToCheckedRun();
      verdict.covers_outputs = verdict.bound_of_outputs.has_value();
    }
    const bool is_complete =
        verdict.covers_outputs && (exposure != Exposure::kEveryValue || !HasQuantizer(traced));
    if (verdict.fault || is_complete) return verdict;
    if (!finest) finest = std::move(verdict);
    if (finest->covers_outputs && exposure != Exposure::kEveryValue) break;
  }
  return finest.value_or(LayerVerdict{.obstacle = obstacle});
}

}  // namespace assay
