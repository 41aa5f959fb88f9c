#include "assay/faker/random_inputs.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "assay/base/error.h"
#include "assay/base/text.h"
#include "assay/faker/compared_constants.h"
#include "assay/faker/draw.h"
#include "assay/faker/input_limits.h"
#include "assay/faker/other_ranges.h"
#include "assay/ir/edges.h"
#include "assay/onnx/inference.h"
#include "assay/operator/record.h"

namespace assay {
namespace {

constexpr int64_t kDefaultSize = 3;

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
  const std::string name = options.GetString("distribution", "uniform");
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

// The graph, with a size for each dimension of its inputs and the types that follow from those.
Graph WithSizes(const FakeRequest& request, int64_t fallback) {
  Graph graph = request.model.graph();
  std::map<std::string, int64_t> symbols;
  for (size_t i = 0; i < graph.inputs.size(); ++i) {
    if (!request.inputs[i]) continue;
    const Type declared = graph.TypeOf(graph.inputs[i]);
    const Type given = TypeOf(*request.inputs[i]);
    if (!declared.shape || !given.is_static() || given.shape->size() != declared.shape->size())
      continue;
    for (size_t axis = 0; axis < given.shape->size(); ++axis) {
      symbols.emplace((*declared.shape)[axis].symbol, (*given.shape)[axis].size);
    }
    graph.types[graph.inputs[i]].shape = given.shape;
  }
  symbols.erase("");
  for (const std::string& input : graph.inputs) {
    if (!graph.TypeOf(input).shape) continue;
    for (Dim& dim : *graph.types[input].shape) {
      if (!dim.known()) dim = symbols.contains(dim.symbol) ? symbols.at(dim.symbol) : fallback;
    }
  }
  try {
    Host host(request.host);
    InferTypes(graph, host);
  } catch (const Error& error) {
    // Whoever runs the model will say what is wrong with it. The types so far still help.
    if (error.kind() != ErrorKind::kInvalidInput) throw;
  }
  return graph;
}

}  // namespace

std::vector<Value> FakeRandomInputs(const FakeRequest& request, const Options& options) {
  const Distribution floats = DistributionOf(options);
  const int64_t size = options.GetInt("size", kDefaultSize);
  if (size < 0) throw InvalidInput("option size must be 0 or more");
  if (request.inputs.size() != request.model.graph().inputs.size()) {
    throw InvalidInput("the request does not have one entry for each input");
  }
  const Graph graph = WithSizes(request, size);
  const std::map<std::string, InputLimits> limits = FindInputLimits(graph);

  const auto count =
      static_cast<int>(std::ranges::count(request.inputs, false, &std::optional<Value>::has_value));
  // No range helps such a graph, so every third attempt has the numbers that it asks about.
  const bool specials = request.attempt % 3 == 2 && TestsForNanOrInfinity(graph);
  // A draw seldom hits one token among thousands, so some attempts put it in.
  std::map<std::string, ComparedConstants> compared;
  if (request.attempt % 8 == 1) compared = FindComparedConstants(graph, limits);

  std::vector<Value> values;
  for (size_t i = 0; i < graph.inputs.size(); ++i) {
    if (request.inputs[i]) continue;
    const std::string& name = graph.inputs[i];
    const Type type = graph.TypeOf(name);
    // The tensors of a sequence are often declared without a shape.
    if (!type.known() || (!type.shape && !type.sequence)) {
      throw Unsupported("input '", name, "' is declared as ", type,
                        ", which is too little to fake it from");
    }
    const Dims dims = type.shape ? Type{type.dtype, type.shape}.dims() : Dims{size};
    Rng rng(DeriveSeed(request.seed, name));
    const InputLimits& limit = limits.at(name);
    const bool may_change = !StatesRange(options, type.dtype) && !limit.decides_size &&
                            !limit.below && type.dtype != DType::kFloat8E8M0;
    const std::optional<OtherRange> other =
        may_change ? RangeForAttempt(request.attempt, static_cast<int>(values.size()), count)
                   : std::nullopt;
    TensorList tensors;
    try {
      for (int item = 0; item < (type.sequence ? kSequenceLength : 1); ++item) {
        tensors.push_back(DrawInput(rng, type.dtype, dims, floats, limit, other));
        if (specials && may_change && IsFloat(type.dtype)) AddNanAndInfinities(tensors.back(), rng);
        if (compared.contains(name) && !StatesRange(options, type.dtype))
          AddComparedConstants(compared.at(name), tensors.back(), rng);
      }
    } catch (const Error& error) {
      throw error.In("input '", name, "'");
    }
    values.push_back(type.sequence ? Value(tensors) : Value(tensors[0]));
  }
  return values;
}

ComponentInfo RandomInputsInfo() {
  return {.name = "random",
          .summary = "Seeded inputs that keep indices in range and divisors away from zero",
          .options = {
              {"distribution", "of floats: uniform (default), normal, iota, constant; or edges"},
              {"low", "for uniform (default -1)"},
              {"high", "for uniform (default 1)"},
              {"mean", "for normal (default 0)"},
              {"deviation", "for normal (default 1)"},
              {"value", "for constant (default 1)"},
              {"size", "of each symbolic or unknown dimension (default 3)"}}};
}

}  // namespace assay
