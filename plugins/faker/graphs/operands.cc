#include "assay/faker/graphs/operands.h"

#include <algorithm>

#include "assay/faker/draw.h"
#include "assay/faker/graphs/pitfalls.h"
#include "assay/onnx/signature.h"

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

std::vector<DType> SubjectTypes(const Recipe& recipe, const std::string& op, int opset) {
  std::vector<DType> dtypes(AllDTypes().begin(), AllDTypes().end());
  if (!op.empty()) {
    const std::optional<Signature> signature = SignatureOf({.op = op, .opset = opset});
    Need(signature.has_value(), "another opset");
    dtypes =
        signature->inputs.at(Among(op, "Where If Loop") ? signature->inputs.size() - 1 : 0).dtypes;
  }
  const bool has_body = Among(op, "If Loop Scan");
  if (has_body) dtypes = {DType::kFloat32, DType::kFloat16, DType::kFloat64};
  std::erase_if(dtypes, [&](DType dtype) {
    return (op.empty() && !IsOrdinary(dtype)) || (recipe.floats_only && !IsFloat(dtype)) ||
           !IsSpecifiedFor(op, dtype);
  });
  return dtypes;
}

}  // namespace

Reach Operands::ReachFor(const std::string& op) const {
  return draft_.settings().sweeps() ? ReachOf(op) : Reach::kTame;
}

DType Operands::ElementType(std::vector<DType> allowed, double theme_chance) {
  const Settings& settings = draft_.settings();
  const bool ordinary_only = settings.dtypes.empty() && !settings.sweeps();
  std::erase_if(allowed, [&](DType dtype) {
    return !settings.Allows(dtype) || (ordinary_only && !IsOrdinary(dtype));
  });
  const bool has_theme = std::find(allowed.begin(), allowed.end(), theme_) != allowed.end();
  return has_theme && dice_.Chance(theme_chance) ? theme_ : dice_.ElementType(allowed);
}

std::string Operands::Subject(const Recipe& recipe, const std::string& op, bool may_be_new) {
  const Settings& settings = draft_.settings();
  const std::vector<DType> dtypes = SubjectTypes(recipe, op, draft_.opset());
  const std::vector<std::string> recent = draft_.Recent();
  std::vector<std::string> urn;
  for (const std::string& name : recent) {
    const Tensor& tensor = draft_.value(name).tensor();
    if (draft_.IsConstant(name) || !settings.Allows(tensor.dtype()) ||
        std::find(dtypes.begin(), dtypes.end(), tensor.dtype()) == dtypes.end() ||
        tensor.rank() < recipe.least_rank || tensor.rank() > recipe.most_rank ||
        !recipe.domain.Holds(tensor))
      continue;
    // A value that nothing reads yet makes the graph deeper.
    const bool unread = std::count(recent.begin(), recent.end(), name) == 1;
    urn.insert(urn.end(),
               (unread ? 6 : 1) * (tensor.dtype() == theme_ ? 4 : 1) * (tensor.size() > 1 ? 3 : 1),
               name);
  }
  if (!urn.empty() && !(may_be_new && dice_.Chance(0.3))) return dice_.Pick(urn);
  Need(may_be_new, "a value that suits the operator");

  constexpr int kRanks[] = {0, 1, 1, 2, 2, 2, 2, 3, 3, 3, 4, 4, 4, 4, 5};
  int rank = dice_.Pick(kRanks);
  while (rank < recipe.least_rank || rank > recipe.most_rank) rank = dice_.Pick(kRanks);
  const DType dtype = ElementType(dtypes, settings.sweeps() ? 0 : 0.97);
  const Dims dims = dice_.Shape(rank, settings.sweeps());
  const Tensor tensor = dice_.Elements(dtype, dims, recipe.domain, ReachFor(op));
  return dice_.Chance(0.03) ? draft_.AddConstant(tensor) : draft_.AddInput(tensor);
}

std::optional<std::string> Operands::Reuse(const Wish& wish, DType dtype) {
  std::vector<std::string> fitting;
  for (const std::string& name : draft_.Recent()) {
    const Tensor& tensor = draft_.value(name).tensor();
    const bool fits = wish.kind == Wish::kMate ? Broadcasts(tensor.dims(), wish.dims)
                                               : tensor.dims() == wish.dims;
    if (fits && tensor.dtype() == dtype && wish.domain.Holds(tensor)) fitting.push_back(name);
  }
  if (fitting.empty()) return std::nullopt;
  return dice_.Pick(fitting);
}

std::string Operands::Grant(const Wish& wish, DType dtype, const std::string& op) {
  const bool sweeps = draft_.settings().sweeps();
  if (wish.kind == Wish::kExact) {
    const Tensor tensor = Tensor::FromDoubles(dtype, wish.dims, wish.numbers);
    if (dice_.Chance(sweeps ? 0.25 : 0.02)) return draft_.AddInput(tensor);
    const std::string twin = dice_.Chance(0.5) ? draft_.FindConstant(tensor) : "";
    return twin.empty() ? draft_.AddConstant(tensor) : twin;
  }
  if (wish.kind != Wish::kConstant && dice_.Chance(0.55)) {
    if (const std::optional<std::string> name = Reuse(wish, dtype)) return *name;
  }
  const Dims dims = wish.kind == Wish::kMate ? dice_.Partner(wish.dims) : wish.dims;
  draft_.NeedRoomFor(dims);
  Tensor tensor = dice_.Elements(dtype, dims, wish.domain, ReachFor(op));
  if (IsOrdinary(dtype) && dice_.Chance(wish.kind == Wish::kMate ? 0.15 : 0.03)) {
    constexpr double kSpecial[] = {0, 1, 1, -1, 2};
    const Tensor special = Draw(dtype, dims, Filled(dice_.Pick(kSpecial)), dice_);
    if (wish.domain.Holds(special)) tensor = special;
  }
  const bool is_input = dice_.Chance(sweeps ? 0.6 : wish.kind == Wish::kConstant ? 0.05 : 0.45);
  return is_input ? draft_.AddInput(tensor) : draft_.AddConstant(tensor);
}

}  // namespace assay::graphs
