#include "assay/backends/reference/bounds/derive.h"

#include <algorithm>
#include <bit>
#include <ranges>
#include <unordered_map>
#include <unordered_set>

#include "assay/backends/reference/bounds/formulas.h"
#include "assay/backends/reference/input_loss.h"
#include "assay/backends/reference/operands.h"
#include "assay/backends/reference/packed_weights.h"
#include "assay/backends/reference/slices.h"
#include "assay/backends/reference/spelled_variances.h"
#include "assay/base/error.h"
#include "assay/ir/edges.h"
#include "assay/onnx/randomness.h"
#include "assay/onnx/schema.h"
#include "assay/operator/record.h"

namespace assay::reference {
namespace {

using operators::ErrorBound;

constexpr int kMostNestedBodies = 8;
// Through more nodes than these, ranges are no longer tight.
constexpr int kMostTightSums = 1;
constexpr int kMostTightRoundings = 8;

bool OnlyMoves(const Node& node) { return operators::RecordOf(node).bound == operators::Moves; }

bool Computes(const Node& node) {
  return !OnlyMoves(node) && operators::RecordOf(node).bound != operators::Converts;
}

// Returns the numbers that round to each element in this type.
Range WithinHalfAPlace(const Array& array, DType dtype, bool with_ties) {
  const double half = with_ties ? Roundoff(dtype) : Epsilon(dtype) / 2 * (1 - 0x1p-20);
  const double smallest = SmallestNormal(dtype);
  return WithEnds(Range(array), [&](size_t, double& low, double& high) {
    const double number = low;
    if (!std::isfinite(number)) return;
    const double size = std::max(std::fabs(number), smallest);
    const double power = std::bit_cast<double>(std::bit_cast<uint64_t>(size) >> 52 << 52);
    const double outward = half * power;
    // The places are half as far apart below a power of two, and a zero keeps its sign.
    const double inward = number == 0                        ? 0
                          : size == power && size > smallest ? outward / 2
                                                             : outward;
    low -= std::signbit(number) ? outward : inward;
    high += std::signbit(number) ? inward : outward;
  });
}

// Also allows what a backend's declared arithmetic makes of a value that it stores.
Range AsHeld(const Range& range, const Arithmetic& arithmetic) {
  if (!IsComputingType(range.dtype())) return range;
  const DType held = HeldIn(range.dtype(), arithmetic);
  Range rounded = held == range.dtype() ? range : WithRounding(range, held);
  if (arithmetic.saturates && held != range.dtype()) {
    const double largest = LargestFinite(held);
    rounded = WithEnds(rounded, [&](size_t, double& low, double& high) {
      low = std::min(low, largest);
      high = std::max(high, -largest);
    });
  }
  if (!arithmetic.flushes_subnormals) return rounded;
  const double smallest = SmallestNormal(held);
  return WithEnds(rounded, [&](size_t, double& low, double& high) {
    if (low > 0 && low < smallest) low = 0;
    if (high < 0 && high > -smallest) high = -0.0;
  });
}

Range WithLoss(const Range& range, const Array& loss) {
  const auto sizes = loss.reals();
  return WithEnds(range, [&](size_t i, double& low, double& high) {
    low -= sizes[i];
    high += sizes[i];
  });
}

void RequireSpecified(const operators::OperatorRecord& record, const Node& node,
                      std::span<const operators::Operand> inputs, const Data& outputs,
                      ErrorBound::Form form) {
  const operators::Unspecified& unspecified = record.unspecified;
  // The formula of TopK knows which orders are right.
  const bool ranks = form == ErrorBound::kTopK;
  bool is_open = (ranks || (unspecified.orders_numbers && unspecified.orders_numbers(node))) &&
                 std::ranges::any_of(inputs, &operators::Operand::HasNan);
  is_open |= !ranks && unspecified.all && unspecified.all({node, inputs});
  for (const Datum& output : outputs) {
    is_open |= unspecified.elements && output.is_array() &&
               !unspecified.elements({node, inputs, OperandOf(output)}).empty();
  }
  Require(!is_open, "ONNX leaves a result unspecified");
}

// No range stands for "NaN or 0", so samples have to show what a node makes of such a value.
void RequireNothingToSaturate(const Ranges& ranges) {
  for (const std::optional<Range>& range : ranges)
    Require(!range || !IsFloat(range->dtype()) || IsFinite(*range), "a value may saturate");
}

Ranges ApplyFormula(const NodeRanges& node, bool is_element_wise) {
  const ErrorBound& bound = node.bound;
  const bool has_floats =
      IsFloatArray(node.exact.at(0)) || std::ranges::any_of(node.inputs, [](const auto& input) {
        return input && IsFloat(input->dtype());
      });
  const bool has_points = std::ranges::all_of(
      node.inputs, [](const auto& input) { return !input || input->is_point(); });
  const bool is_exact =
      bound.kind == ErrorBound::kExact && bound.form != ErrorBound::kTopK && !bound.converts;
  if (has_points && (is_exact || (!has_floats && bound.form != ErrorBound::kTopK)))
    return MonotoneRanges(node);
  if (is_element_wise && bound.form != ErrorBound::kSum) return ElementWiseRanges(node);
  switch (bound.form) {
    case ErrorBound::kElementWise:
      return ElementWiseRanges(node);
    case ErrorBound::kMonotone:
      return MonotoneRanges(node);
    case ErrorBound::kSum:
      return SumRanges(node);
    case ErrorBound::kProduct:
      return ProductRanges(node);
    case ErrorBound::kSoftmax:
      return SoftmaxRanges(node);
    case ErrorBound::kNormalization:
      return NormalizationRanges(node);
    case ErrorBound::kStoredNormalization:
      return StoredNormalizationRanges(node);
    case ErrorBound::kQuantization:
      return QuantizationRanges(node);
    case ErrorBound::kExtremeIndex:
      return ExtremeIndexRanges(node);
    case ErrorBound::kTopK:
      return TopKRanges(node);
    default:
      Reject("the operator has no formula");
  }
}

// What all the graphs of one derivation share.
struct Derivation {
  Host& host;
  int sums = 0;
  int roundings = 0;
};

// Takes ranges through one graph or function body.
class RangeFrame {
 public:
  RangeFrame(const Graph& graph, const Arithmetic& arithmetic, Derivation& derivation, int depth)
      : graph_(graph),
        arithmetic_(arithmetic),
        within_products_(WithinProducts(arithmetic)),
        derivation_(derivation),
        depth_(depth),
        uses_(CountUses(graph)) {
    Require(depth <= kMostNestedBodies, "function bodies are nested too deeply");
    may_merge_ = depth > 0 || std::ranges::count_if(graph.nodes, Computes) > 1;
    for (const Node& node : std::views::reverse(graph.nodes)) {
      if (Computes(node) || (OnlyMoves(node) && FeedsArithmetic(node)))
        operands_.insert(node.inputs.begin(), node.inputs.end());
    }
  }

  Ranges Run(Ranges inputs, std::span<const Value> answers) {
    for (size_t i = 0; i < std::min(inputs.size(), graph_.inputs.size()); ++i)
      values_[graph_.inputs[i]] = std::move(inputs[i]);
    for (size_t i = 0; i < answers.size(); ++i) {
      if (answers[i].is_tensor()) answers_[graph_.outputs.at(i)] = &answers[i].tensor();
    }
    for (const Node& node : graph_.nodes) {
      Ranges operands = Take(node.inputs);
      if (arithmetic_.saturates && !OnlyMoves(node)) RequireNothingToSaturate(operands);
      Ranges outputs = RunNode(node, std::move(operands));
      for (size_t i = 0; i < node.outputs.size(); ++i) {
        if (uses_.contains(node.outputs[i])) values_[node.outputs[i]] = std::move(outputs.at(i));
      }
    }
    return Take(graph_.outputs);
  }

 private:
  bool FeedsArithmetic(const Node& node) const {
    return std::ranges::any_of(node.outputs,
                               [&](const std::string& name) { return operands_.contains(name); });
  }

  const Arithmetic& ArithmeticOf(const ErrorBound& bound) const {
    return bound.has_matrix_product ? within_products_ : arithmetic_;
  }

  // A value is freed at its last use.
  Ranges Take(const std::vector<std::string>& names) {
    Ranges ranges;
    for (const std::string& name : names) {
      std::optional<Range>& range = ranges.emplace_back();
      if (const auto found = values_.find(name); found != values_.end()) {
        range = found->second;
        if (--uses_[name] == 0) values_.erase(found);
      } else if (const Tensor* constant = graph_.FindConstant(name)) {
        range.emplace(Array::OfConstant(*constant));
      }
    }
    return ranges;
  }

  Ranges RunBody(const Node& node, const Data& exact, Ranges inputs) {
    std::vector<Type> types;
    for (const std::optional<Range>& input : inputs)
      types.push_back(input ? Type::Of(input->dtype(), input->exact.dims()) : Type());
    std::optional<Graph> body = FunctionBody(node, types);
    Require(body.has_value(), "the operator has no function body");
    for (size_t i = 0; i < body.value().outputs.size(); ++i) {
      if (!node.has_output(i)) body.value().outputs[i].clear();
    }
    // A product in a body is allowed to round its weights, so unpacked ones count as exact.
    const auto is_point = [](const std::optional<Range>& x) { return !x || x->is_point(); };
    if (const auto weights = std::ranges::all_of(inputs | std::views::drop(1), is_point)
                                 ? UnpackLargeWeights(node, exact)
                                 : std::nullopt) {
      inputs[1].emplace(*weights);
      body = BodyOnUnpackedWeights(node);
    }
    // The body may widen 16-bit numbers where ONNX's own definition does not.
    Arithmetic arithmetic = arithmetic_;
    if (const DType dtype = types.at(0).dtype; IsComputingType(dtype) && Bits(dtype) == 16)
      arithmetic.computed_in[DType::kFloat32] = HeldIn(dtype, arithmetic_);
    return RangeFrame(body.value(), arithmetic, derivation_, depth_ + 1).Run(std::move(inputs), {});
  }

  void PrepareInputs(const ErrorBound& bound, Ranges& inputs) const {
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (!inputs[i]) continue;
      Range& input = *inputs[i];
      Require(!HasOpenElement(input), "an input may be anything");
      if (i < bound.data_inputs) {
        input = AsHeld(input, ArithmeticOf(bound));
      } else if (!input.is_point()) {
        Require(input.low.Rounded().stored() == input.high.Rounded().stored(), "a size is inexact");
        input = Range(input.low.Rounded());
      }
    }
  }

  Range Finished(Range range, const Node& node, const ErrorBound& bound) const {
    if (!IsFloat(range.dtype())) return range;
    if (const auto declared = arithmetic_.ulps.find(node.op); declared != arithmetic_.ulps.end()) {
      const double share = declared->second * Epsilon(HeldIn(range.dtype(), arithmetic_));
      range = Widened(range, [&](double end) { return share * std::fabs(end); });
    }
    if (bound.kind != ErrorBound::kExact || bound.converts)
      range = WithRounding(range, range.dtype());
    return AsHeld(range, ArithmeticOf(bound));
  }

  Ranges RunNode(const Node& given, Ranges inputs) {
    Require(SinceVersion(given) && !IsOverridden(given, derivation_.host) &&
                SubgraphsOf(given).empty() && !MayBeRandom(given, graph_),
            "the node has no formula");
    Node node = given;
    AddDefaultAttributes(node);
    const operators::OperatorRecord& record = operators::RecordOf(node);
    Data data;
    for (const std::optional<Range>& input : inputs) data.push_back(input ? input->exact : Datum());
    const std::vector<operators::Operand> operands = OperandsOf(data);
    ErrorBound bound = record.bound({given, operands});
    if (bound.form == ErrorBound::kFunctionBody) {
      if (const std::optional<InputLoss> loss = AllowedInputLoss(node, data))
        inputs[loss->input] = WithLoss(inputs[loss->input].value(), loss->sizes);
      Ranges outputs = RunBody(node, data, std::move(inputs));
      Data exact;
      for (std::optional<Range>& output : outputs) {
        if (!output) continue;
        exact.emplace_back(output->exact);
        output = Finished(*output, node, bound);
      }
      RequireSpecified(record, given, operands, exact, bound.form);
      return outputs;
    }

    PrepareInputs(bound, inputs);
    const Data exact = RunAsOracle(node, data, /*in_function_body=*/depth_ > 0);
    RequireSpecified(record, given, operands, exact, bound.form);
    if (bound.has_choices) RequireOneResult(node, data);
    variances_.Follow(node, exact, bound);
    const auto answer = [&](size_t output) {
      const auto found = answers_.find(node.outputs[output]);
      return found == answers_.end() ? nullptr : found->second;
    };
    const auto is_read = [&](size_t output) { return uses_.contains(node.outputs[output]); };
    Ranges outputs = ApplyFormula({node, bound, ArithmeticOf(bound), inputs, exact, may_merge_,
                                   depth_ > 0 || FeedsArithmetic(node), answer, is_read},
                                  record.element_wise);

    const bool rounds = bound.kind != ErrorBound::kExact && IsFloatArray(exact.at(0));
    derivation_.roundings += rounds ? 1 : 0;
    derivation_.sums += rounds && bound.terms > 2 ? 1 : 0;
    const bool follows_rounding =
        std::ranges::any_of(inputs, [](const auto& input) { return input && input->is_computed; });
    for (std::optional<Range>& output : outputs) {
      if (!output) continue;
      output = Finished(*output, node, bound);
      output->is_computed = IsFloat(output->dtype()) && (rounds || follows_rounding);
    }
    return outputs;
  }

  const Graph& graph_;
  const Arithmetic& arithmetic_;
  const Arithmetic within_products_;
  Derivation& derivation_;
  int depth_;
  bool may_merge_;
  // Nodes compute with these values, perhaps after others have moved them.
  std::unordered_set<std::string> operands_;
  std::unordered_map<std::string, int> uses_;
  std::unordered_map<std::string, std::optional<Range>> values_;
  std::unordered_map<std::string, const Tensor*> answers_;
  SpelledVariances variances_;
};

// Returns the exact value, the low end and the high end of each output in turn.
std::vector<Value> DeriveEnds(const Graph& graph, std::span<const Value> inputs,
                              const InexactInputs& inexact, std::span<const Value> answers,
                              const Arithmetic& arithmetic, Derivation& derivation) {
  // An element that is only moved must stay as it is.
  const bool with_ties = !std::ranges::all_of(graph.nodes, OnlyMoves);
  // Selecting elements gives the same result before and after they are rounded.
  const bool only_selects = std::ranges::all_of(graph.nodes, [](const Node& node) {
    return OnlyMoves(node) && !operators::RecordOf(node).element_wise;
  });
  Ranges ranges;
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Array input = Datum::Widen(inputs[i]).array();
    const auto found = inexact.find(graph.inputs.at(i));
    const bool is_inexact = !only_selects && found != inexact.end() && IsFloat(input.dtype());
    ranges.emplace_back(is_inexact ? WithinHalfAPlace(input, found->second, with_ties)
                                   : Range(input));
  }
  derivation.sums = derivation.roundings = 0;
  std::vector<Value> ends;
  for (const std::optional<Range>& output :
       RangeFrame(graph, arithmetic, derivation, 0).Run(std::move(ranges), answers)) {
    Require(output.has_value(), "an output is no tensor");
    const Range& range = output.value();
    const Tensor exact = range.exact.Narrow();
    ends.insert(ends.end(), {exact, range.is_point() ? exact : range.low.Narrow(),
                             range.is_point() ? exact : range.high.Narrow()});
  }
  return ends;
}

}  // namespace

std::optional<DerivedBounds> DeriveBounds(const Graph& graph, std::span<const Value> inputs,
                                          const InexactInputs& inexact,
                                          std::span<const Value> answers,
                                          const Arithmetic& arithmetic, Host& host) {
  Derivation derivation{host};
  std::vector<Value> ends;
  try {
    ends = RunInSlices(graph, inputs, host, [&](std::span<const Value> slices) {
      return DeriveEnds(graph, slices, inexact, answers, arithmetic, derivation);
    });
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::kInvalidInput && error.kind() != ErrorKind::kUnsupported) throw;
    return std::nullopt;
  }
  DerivedBounds bounds{.are_tight = derivation.sums <= kMostTightSums &&
                                    derivation.roundings <= kMostTightRoundings};
  for (size_t i = 0; i < ends.size(); i += 3)
    bounds.outputs.push_back({ends[i].tensor(), ends[i + 1].tensor(), ends[i + 2].tensor()});
  return bounds;
}

}  // namespace assay::reference
