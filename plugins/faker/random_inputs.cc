#include "assay/faker/random_inputs.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "assay/base/error.h"
#include "assay/base/random.h"
#include "assay/faker/input_limits.h"
#include "assay/onnx/inference.h"

namespace assay {
namespace {

constexpr int64_t kDefaultSize = 3;
constexpr int64_t kLargestInteger = 9;
constexpr int kSequenceLength = 3;
// Keeps a quotient or a logarithm from growing without bound.
constexpr double kAwayFromZero = 0.1;

struct Range {
  double low;
  double high;
};

double FakeFloat(Rng& rng, Range range, const InputLimits& limits) {
  if (limits.below) return static_cast<double>(rng.Int(0, *limits.below - 1));
  double number = rng.Uniform(range.low, range.high);
  if (limits.positive) number = std::fabs(number);
  if ((limits.positive || limits.nonzero) && std::fabs(number) < kAwayFromZero) {
    number += std::copysign(kAwayFromZero, number);
  }
  return number;
}

int64_t FakeInteger(Rng& rng, DType dtype, const InputLimits& limits) {
  const int magnitude_bits = std::min(Bits(dtype) - (IsSignedInteger(dtype) ? 1 : 0), 62);
  const int64_t high = std::min((int64_t{1} << magnitude_bits) - 1,
                                limits.below ? *limits.below - 1 : kLargestInteger);
  const bool may_be_negative = IsSignedInteger(dtype) && !limits.positive && !limits.below;
  const int64_t number = rng.Int(may_be_negative ? -high : 0, high);
  return number == 0 && (limits.nonzero || limits.positive) ? high : number;
}

std::string FakeWord(Rng& rng) {
  std::string word(rng.Int(1, 6), ' ');
  for (char& letter : word) letter = static_cast<char>(rng.Int('a', 'z'));
  return word;
}

Tensor FakeTensor(Rng& rng, DType dtype, const Dims& dims, Range range, InputLimits limits) {
  Tensor tensor(dtype, dims);
  if (IsComplex(dtype)) {
    const DType part = dtype == DType::kComplex64 ? DType::kFloat32 : DType::kFloat64;
    const auto parts =
        std::make_shared<Tensor>(FakeTensor(rng, part, {tensor.size(), 2}, range, limits));
    return {dtype, dims, std::shared_ptr<void>(parts, parts->mutable_data())};
  }
  limits.positive |= dtype == DType::kFloat8E8M0;  // It has no sign.
  for (int64_t i = 0; i < tensor.size(); ++i) {
    if (IsFloat(dtype)) {
      tensor.SetDouble(i, FakeFloat(rng, range, limits));
    } else if (IsInteger(dtype)) {
      tensor.SetInt(i, FakeInteger(rng, dtype, limits));
    } else if (dtype == DType::kBool) {
      tensor.SetInt(i, rng.Int(0, 1));
    } else {
      tensor.mutable_elements<std::string>()[i] = FakeWord(rng);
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
    Host nobody;
    InferTypes(graph, nobody);
  } catch (const Error& error) {
    // Whoever runs the model will say what is wrong with it. The types so far still help.
    if (error.kind() != ErrorKind::kInvalidInput) throw;
  }
  return graph;
}

}  // namespace

std::vector<Value> FakeRandomInputs(const FakeRequest& request, const Options& options) {
  const Range range{options.GetDouble("low", -1), options.GetDouble("high", 1)};
  const int64_t size = options.GetInt("size", kDefaultSize);
  if (!(range.low <= range.high)) throw InvalidInput("option low must not be above high");
  if (size < 0) throw InvalidInput("option size must be 0 or more");
  if (request.inputs.size() != request.model.graph().inputs.size()) {
    throw InvalidInput("the request does not have one entry for each input");
  }
  const Graph graph = WithSizes(request, size);
  const std::map<std::string, InputLimits> limits = FindInputLimits(graph);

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
    Sequence tensors;
    for (int item = 0; item < (type.sequence ? kSequenceLength : 1); ++item) {
      tensors.push_back(FakeTensor(rng, type.dtype, dims, range, limits.at(name)));
    }
    values.push_back(type.sequence ? Value(tensors) : Value(tensors[0]));
  }
  return values;
}

Info RandomInputsInfo() {
  return {.name = "random",
          .summary = "Seeded inputs that keep indices in range and divisors away from zero",
          .options = {{"low", "the lowest float (default -1)"},
                      {"high", "the highest float (default 1)"},
                      {"size", "of each symbolic or unknown dimension (default 3)"}}};
}

}  // namespace assay
