#include "assay/faker/graphs/operand_source.h"

#include <algorithm>

#include "assay/faker/draw.h"
#include "assay/faker/graphs/signatures.h"

namespace assay::graphs {
namespace {

bool Broadcasts(const Dims& a, const Dims& b) {
  for (size_t back = 1; back <= std::min(a.size(), b.size()); ++back) {
    const int64_t first = a[a.size() - back];
    const int64_t second = b[b.size() - back];
    if (first != second && first != 1 && second != 1) return false;
  }
  return true;
}

std::vector<DType> MainOperandTypes(const Recipe& recipe, const std::string& op, int opset) {
  std::vector<DType> dtypes(AllDTypes().begin(), AllDTypes().end());
  bool floats_only = recipe.floats_only;
  if (!op.empty()) {
    const Signature* signature = FindSignature(op, opset);
    Need(signature != nullptr, "another opset");
    const operators::Fuzzing rules = operators::RecordOf(NodeOfOperator(op, opset)).fuzzing;
    floats_only |= rules.floats_only;
    dtypes = signature->inputs.at(rules.data_input).dtypes;
    // The nodes of a subgraph have to take the type too.
    for (const auto& [key, attribute] : signature->attributes) {
      if (std::holds_alternative<Subgraph>(attribute))
        dtypes = {DType::kFloat32, DType::kFloat16, DType::kFloat64};
    }
  }
  std::erase_if(dtypes, [&](DType dtype) {
    return (op.empty() && !IsOrdinary(dtype)) || (floats_only && !IsFloat(dtype));
  });
  return dtypes;
}

}  // namespace

ValueRange OperandSource::RangeFor(const std::string& op) const {
  if (!growing_.settings().sweeps()) return ValueRange::kModerate;
  return operators::RecordOf(NodeOfOperator(op, growing_.opset())).fuzzing.range;
}

DType OperandSource::ElementType(std::vector<DType> allowed, double main_type_chance) {
  const Settings& settings = growing_.settings();
  const bool ordinary_only = settings.dtypes.empty() && !settings.sweeps();
  std::erase_if(allowed, [&](DType dtype) {
    return !settings.Allows(dtype) || (ordinary_only && !IsOrdinary(dtype));
  });
  const bool has_main_type = std::find(allowed.begin(), allowed.end(), main_type_) != allowed.end();
  return has_main_type && random_.Chance(main_type_chance) ? main_type_
                                                           : random_.ElementType(allowed);
}

std::string OperandSource::MainOperand(const Recipe& recipe, const std::string& op,
                                       bool may_be_new) {
  const Settings& settings = growing_.settings();
  const std::vector<DType> dtypes = MainOperandTypes(recipe, op, growing_.opset());
  const std::vector<std::string> recent = growing_.Recent();
  std::vector<std::string> weighted;
  for (const std::string& name : recent) {
    const Tensor& tensor = growing_.value(name).tensor();
    if (growing_.IsConstant(name) || !settings.Allows(tensor.dtype()) ||
        std::find(dtypes.begin(), dtypes.end(), tensor.dtype()) == dtypes.end() ||
        tensor.rank() < recipe.least_rank || tensor.rank() > recipe.most_rank ||
        !recipe.domain.Holds(tensor))
      continue;
    // A value that nothing reads yet makes the graph deeper.
    const bool unread = std::count(recent.begin(), recent.end(), name) == 1;
    weighted.insert(
        weighted.end(),
        (unread ? 6 : 1) * (tensor.dtype() == main_type_ ? 4 : 1) * (tensor.size() > 1 ? 3 : 1),
        name);
  }
  if (!weighted.empty() && !(may_be_new && random_.Chance(0.3))) return random_.Pick(weighted);
  Need(may_be_new, "a value that suits the operator");

  constexpr int kRanks[] = {0, 1, 1, 2, 2, 2, 2, 3, 3, 3, 4, 4, 4, 4, 5};
  int rank = random_.Pick(kRanks);
  while (rank < recipe.least_rank || rank > recipe.most_rank) rank = random_.Pick(kRanks);
  const DType dtype = ElementType(dtypes, settings.sweeps() ? 0 : 0.97);
  const Dims dims = random_.Shape(rank, settings.sweeps() || settings.is_large);
  const Tensor tensor = random_.Elements(dtype, dims, recipe.domain, RangeFor(op));
  return random_.Chance(0.03) ? growing_.AddConstant(tensor) : growing_.AddInput(tensor);
}

std::optional<std::string> OperandSource::Reuse(const TensorRequest& request, DType dtype) {
  std::vector<std::string> fitting;
  for (const std::string& name : growing_.Recent()) {
    const Tensor& tensor = growing_.value(name).tensor();
    const bool fits = request.kind == TensorRequest::kBroadcastable
                          ? Broadcasts(tensor.dims(), request.dims)
                          : tensor.dims() == request.dims;
    if (fits && tensor.dtype() == dtype && request.domain.Holds(tensor)) fitting.push_back(name);
  }
  if (fitting.empty()) return std::nullopt;
  return random_.Pick(fitting);
}

std::string OperandSource::Provide(const TensorRequest& request, DType dtype,
                                   const std::string& op) {
  const bool sweeps = growing_.settings().sweeps();
  if (request.kind == TensorRequest::kExact) {
    const Tensor tensor = Tensor::FromDoubles(dtype, request.dims, request.numbers);
    if (!request.is_fixed && random_.Chance(sweeps ? 0.25 : 0.02)) return growing_.AddInput(tensor);
    const std::string twin = random_.Chance(0.5) ? growing_.FindConstant(tensor) : "";
    return twin.empty() ? growing_.AddConstant(tensor) : twin;
  }
  if (request.kind != TensorRequest::kConstant && random_.Chance(0.55)) {
    if (const std::optional<std::string> name = Reuse(request, dtype)) return *name;
  }
  const Dims dims = request.kind == TensorRequest::kBroadcastable
                        ? random_.BroadcastableWith(request.dims)
                        : request.dims;
  growing_.NeedRoomFor(dims);
  Tensor tensor = random_.Elements(dtype, dims, request.domain, RangeFor(op));
  if (IsOrdinary(dtype) &&
      random_.Chance(request.kind == TensorRequest::kBroadcastable ? 0.15 : 0.03)) {
    constexpr double kSpecial[] = {0, 1, 1, -1, 2};
    const Tensor special = Draw(dtype, dims, Filled(random_.Pick(kSpecial)), random_);
    if (request.domain.Holds(special)) tensor = special;
  }
  const bool is_input = random_.Chance(sweeps                                     ? 0.6
                                       : request.kind == TensorRequest::kConstant ? 0.05
                                                                                  : 0.45);
  return is_input && !request.is_fixed ? growing_.AddInput(tensor) : growing_.AddConstant(tensor);
}

}  // namespace assay::graphs
