#include "assay/faker/random_inputs.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "assay/base/error.h"
#include "assay/base/text.h"
#include "assay/faker/compared_constants.h"
#include "assay/faker/draw.h"
#include "assay/faker/grouped_attention.h"
#include "assay/faker/input_limits.h"
#include "assay/faker/input_roles.h"
#include "assay/faker/input_sizes.h"
#include "assay/faker/kinks.h"
#include "assay/faker/other_ranges.h"
#include "assay/faker/token_rows.h"
#include "assay/ir/edges.h"
#include "assay/onnx/inference.h"
#include "assay/operator/record.h"

namespace assay {
namespace {

constexpr int kSequenceLength = 3;
// Keeps a quotient or a logarithm from growing without bound.
constexpr double kAwayFromZero = 0.1;

Distribution DistributionOf(const Options& options) {
  const std::map<std::string, Distribution> named = {
      {"constant", Filled(options.GetDouble("value", 1))},
      {"edges", EdgeValues()},
      {"iota", Iota()},
      {"normal", Normal(options.GetDouble("mean", 0), options.GetDouble("deviation", 1))},
      {"uniform", Uniform(options.GetDouble("low", -1), options.GetDouble("high", 1))}};
  const char* implied = options.Has("mean") || options.Has("deviation") ? "normal"
                        : options.Has("value")                          ? "constant"
                                                                        : "uniform";
  const std::string name = options.GetString("distribution", implied);
  if (named.contains(name)) return named.at(name);
  std::vector<std::string> names;
  for (const auto& [known, distribution] : named) names.push_back(known);
  throw InvalidInput(UnknownName("distribution", name, names));
}

// Whether the user has said what inputs of this type are drawn from.
bool StatesRange(const Options& options, DType dtype) {
  if (!IsFloat(dtype)) return options.GetString("distribution", "") == "edges";
  return std::ranges::any_of(options.values,
                             [](const auto& option) { return option.first != "size"; });
}

bool TestsForNanOrInfinity(const Graph& graph) {
  bool found = false;
  ForEachNode(graph, [&](const Node& node) {
    found |= operators::RecordOf(node).inputs.tests == operators::Tests::kFiniteness;
  });
  return found;
}

// Makes every other element NaN or an infinity.
void AddNanAndInfinities(Tensor& tensor, Rng& rng) {
  constexpr double kSpecials[] = {NAN, INFINITY, -INFINITY};
  int64_t next = rng.Int(0, 2);
  for (int64_t i = 0; i < tensor.size(); i += 2) tensor.SetDouble(i, kSpecials[next++ % 3]);
}

// A few numbers often share a sign, and a backend that confuses Abs with Neg would then pass.
void MixSigns(Tensor& tensor) {
  if (tensor.size() < 2 || (!IsFloat(tensor.dtype()) && !IsSignedInteger(tensor.dtype()))) return;
  for (int64_t i = 1; i < tensor.size(); ++i) {
    if ((tensor.GetDouble(i) < 0) != (tensor.GetDouble(0) < 0)) return;
  }
  if (tensor.dtype() != DType::kFloat8E8M0) tensor.SetDouble(0, -tensor.GetDouble(0));
}

Tensor DrawInput(Rng& rng, DType dtype, const Dims& dims, const Distribution& floats,
                 const InputLimits& limits, const std::optional<OtherRange>& other) {
  if (dtype == DType::kString && other) return DrawFromRange(dtype, dims, *other, rng);
  if (dtype == DType::kString || IsComplex(dtype)) return Draw(dtype, dims, {}, rng);
  if (limits.below) {
    const auto last = static_cast<double>(*limits.below - 1);
    const Tensor indices = Draw(IsFloat(dtype) ? DType::kInt64 : dtype, dims,
                                Uniform(limits.positive && last > 0 ? 1 : 0, last), rng);
    return Tensor::FromInts(dtype, dims, indices.ToInts());
  }
  // The options' numbers are meant for floats.
  const bool chosen =
      (IsFloat(dtype) && dtype != DType::kFloat8E8M0) || floats.kind == Distribution::kEdges;
  Tensor tensor = other ? DrawFromRange(dtype, dims, *other, rng)
                        : Draw(dtype, dims, chosen ? floats : Distribution(), rng);
  if (other ? other->low == -other->high
            : !chosen || (floats.kind == Distribution::kUniform && floats.first == -floats.second))
    MixSigns(tensor);
  for (int64_t i = 0; (limits.positive || limits.nonzero) && i < tensor.size(); ++i) {
    if (IsFloat(dtype)) {
      const double number = limits.positive ? std::fabs(tensor.GetDouble(i)) : tensor.GetDouble(i);
      tensor.SetDouble(
          i,
          number + (std::fabs(number) < kAwayFromZero ? std::copysign(kAwayFromZero, number) : 0));
    } else if (tensor.GetInt(i) == 0 || (limits.positive && tensor.GetDouble(i) < 0)) {
      tensor.SetInt(i, tensor.GetInt(i) == 0 ? 1 : ~tensor.GetInt(i) | 1);
    }
  }
  return tensor;
}

// Returns the graph with the types that follow from its declarations.
Graph WithTypes(Graph graph, Host& host) {
  try {
    InferTypes(graph, host);
  } catch (const Error& error) {
    // Whoever runs the model will say what is wrong with it. The types so far still help.
    if (error.kind() != ErrorKind::kInvalidInput) throw;
  }
  return graph;
}

// Holds what the graph says of its inputs, and draws them.
class InputFaker {
 public:
  InputFaker(const FakeRequest& request, const Options& options)
      : request_(request), options_(options), floats_(DistributionOf(options)) {
    std::optional<int64_t> size;
    if (options.Has("size")) size = options.GetInt("size", 0);
    if (size.value_or(0) < 0) throw InvalidInput("option size must be 0 or more");
    size_without_shape_ = size.value_or(kDefaultSize);
    Host host(request.host);
    graph_ = WithTypes(request.model.graph(), host);
    roles_ = FindInputRoles(graph_, FindInputLimits(graph_));
    ChooseInputSizes(graph_, request.inputs, roles_, size, host);
    limits_ = FindInputLimits(graph_);
    attention_ = GroupedAttention::Find(graph_);
    // No range helps such a graph, so every third attempt has the numbers that it asks about.
    specials_ = request.attempt % 3 == 2 && TestsForNanOrInfinity(graph_);
    // A draw seldom hits one token among thousands, so some attempts put it in.
    if (request.attempt % 8 == 1) compared_ = FindComparedConstants(graph_, limits_);
  }

  // Returns the inputs that the request lacks.
  std::vector<Value> Fake() const {
    std::set<std::string> free;
    for (size_t i = 0; i < graph_.inputs.size(); ++i) {
      if (!request_.inputs[i] && MayChangeRange(graph_.inputs[i])) free.insert(graph_.inputs[i]);
    }
    // Later attempts have ranges of their own.
    if (RangeForAttempt(request_.attempt, 0, 1)) free.clear();
    const auto draw = [&](const KinkRange& kinks) { return DrawAll(kinks); };
    std::vector<Value> all = draw(FindKinkRange(graph_, free, draw).value_or(KinkRange()));
    std::vector<Value> faked;
    for (size_t i = 0; i < all.size(); ++i) {
      if (!request_.inputs[i]) faked.push_back(std::move(all[i]));
    }
    return faked;
  }

 private:
  bool MayChangeRange(const std::string& name) const {
    const DType dtype = graph_.TypeOf(name).dtype;
    const InputRole::Kind kind = roles_.at(name).kind;
    return !StatesRange(options_, dtype) && !limits_.at(name).decides_size &&
           !limits_.at(name).below && dtype != DType::kFloat8E8M0 && kind != InputRole::kMask &&
           kind != InputRole::kPositions;
  }

  int64_t PastLength() const {
    for (const std::string& input : graph_.inputs) {
      const InputRole& role = roles_.at(input);
      if (role.kind == InputRole::kCache) return graph_.TypeOf(input).dims().at(role.past_axis);
    }
    return 0;
  }

  std::vector<Value> DrawAll(const KinkRange& kinks) const {
    const auto count = static_cast<int>(
        std::ranges::count(request_.inputs, false, &std::optional<Value>::has_value));
    std::vector<Value> values;
    for (int number = 0; const std::optional<Value>& given : request_.inputs) {
      const std::string& name = graph_.inputs[values.size()];
      if (given) {
        values.push_back(*given);
        continue;
      }
      std::optional<OtherRange> range = RangeForAttempt(request_.attempt, number++, count);
      if (kinks.inputs.contains(name)) range = kinks.range;
      if (!range && roles_.at(name).kind == InputRole::kImage &&
          graph_.TypeOf(name).dtype == DType::kUint8)
        range = {0, 255};
      values.push_back(DrawValue(name, MayChangeRange(name) ? range : std::nullopt));
    }
    return values;
  }

  Value DrawValue(const std::string& name, const std::optional<OtherRange>& range) const {
    const Type type = graph_.TypeOf(name);
    // The tensors of a sequence are often declared without a shape.
    if (!type.known() || (!type.shape && !type.sequence)) {
      throw Unsupported("input '", name, "' is declared as ", type,
                        ", which is too little to fake it from");
    }
    const Dims dims = type.shape ? Type{type.dtype, type.shape}.dims() : Dims{size_without_shape_};
    Rng rng(DeriveSeed(request_.seed, name));
    TensorList tensors;
    try {
      for (int item = 0; item < (type.sequence ? kSequenceLength : 1); ++item)
        tensors.push_back(DrawTensor(name, type.dtype, dims, range, rng));
    } catch (const Error& error) {
      throw error.In("input '", name, "'");
    }
    return type.sequence ? Value(tensors) : Value(tensors[0]);
  }

  Tensor DrawTensor(const std::string& name, DType dtype, const Dims& dims,
                    const std::optional<OtherRange>& range, Rng& rng) const {
    const InputLimits& limits = limits_.at(name);
    if (const auto length =
            attention_ ? attention_->LengthFor(name, request_.model.graph()) : std::nullopt)
      return Draw(dtype, dims, Filled(static_cast<double>(*length)), rng);
    if (StatesRange(options_, dtype)) return DrawInput(rng, dtype, dims, floats_, limits, range);
    const InputRole& role = roles_.at(name);
    if (role.kind == InputRole::kPositions)
      return CountingRows(dtype, dims, PastLength(), limits.below);
    Tensor tensor = role.kind == InputRole::kMask
                        ? Draw(dtype, dims, Filled(role.kept), rng)
                        : DrawInput(rng, dtype, dims, floats_, limits, range);
    if (role.padding) {
      // A row of nothing but padding could make attention NaN.
      for (int64_t i = 0; i < tensor.size(); ++i) {
        if (tensor.GetDouble(i) == *role.padding)
          tensor.SetDouble(i, *role.padding > 0 ? *role.padding - 1 : 1);
      }
      if (!attention_ || attention_->AllowsPadding()) PadRows(tensor, *role.padding, rng);
      return tensor;
    }
    if (specials_ && MayChangeRange(name) && IsFloat(dtype)) AddNanAndInfinities(tensor, rng);
    if (compared_.contains(name)) AddComparedConstants(compared_.at(name), tensor, rng);
    return tensor;
  }

  const FakeRequest& request_;
  const Options& options_;
  const Distribution floats_;
  int64_t size_without_shape_ = 0;
  Graph graph_;
  InputRoles roles_;
  std::map<std::string, InputLimits> limits_;
  std::optional<GroupedAttention> attention_;
  bool specials_ = false;
  std::map<std::string, ComparedConstants> compared_;
};

}  // namespace

std::vector<Value> FakeRandomInputs(const FakeRequest& request, const Options& options) {
  if (request.inputs.size() != request.model.graph().inputs.size()) {
    throw InvalidInput("the request does not have one entry for each input");
  }
  return InputFaker(request, options).Fake();
}

ComponentInfo RandomInputsInfo() {
  return {
      .name = "random",
      .summary = "Seeded inputs that suit the graph: padded masks, positions, indices and sizes",
      .options = {
          {"distribution", "of floats: uniform (default), normal, iota, constant; or edges"},
          {"low", "for uniform (default -1)"},
          {"high", "for uniform (default 1)"},
          {"mean", "for normal, which it implies (default 0)"},
          {"deviation", "for normal, which it implies (default 1)"},
          {"value", "for constant, which it implies (default 1)"},
          {"size",
           "of each open dimension, if the graph allows it (default 3; more for tokens and "
           "images)"}}};
}

}  // namespace assay
