#include "assay/backends/reference/ml/scores.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "assay/ir/float_format.h"

namespace assay::reference {
namespace {

// Returns the x at which the standard normal distribution reaches the probability.
double Probit(double probability) {
  if (!(probability >= 0 && probability <= 1)) return NAN;
  if (probability == 0.5) return 0;
  if (probability > 0.5) return -Probit(1 - probability);
  if (probability == 0) return -HUGE_VAL;
  double low = -40;
  double high = 0;
  for (int step = 0; step < 100; ++step) {
    const double middle = (low + high) / 2;
    (std::erfc(-middle / std::numbers::sqrt2) / 2 < probability ? low : high) = middle;
  }
  return high;
}

}  // namespace

void NoisySum::Add(double term) {
  sum_ += term;
  sizes_ += std::fabs(term);
  terms_ += term != 0 ? 1 : 0;
}

double NoisySum::Total(const Call& call, DType dtype) const {
  if (!std::isfinite(sizes_)) return sum_;
  // Many terms that are alike, as the votes of a forest are, all round the same way.
  const double growth = 1 + std::max(std::sqrt(terms_), terms_ / 4);
  return sum_ + call.Draw() * growth * sizes_ * Epsilon(dtype) / 4;
}

Array FeatureRows(const Array& x) {
  Require(x.rank() == 1 || x.rank() == 2, "the features are ", x, ", and need one axis or two");
  const Array floats = IsFloat(x.dtype()) ? x : x.As(DType::kFloat32);
  return floats.Reshaped({x.rank() == 1 ? 1 : x.dim(0), x.dim(-1)});
}

std::span<const double> RowOf(const Array& rows, int64_t index) {
  return rows.reals().subspan(index * rows.dim(1), rows.dim(1));
}

Array ListAttribute(const Call& call, const std::string& stem) {
  for (const char* ending :
       {"_as_tensor", "_tensor", "_strings", "_int64s", "_ints", "_floats", ""}) {
    const auto found = call.node().attributes.find(stem + ending);
    if (found == call.node().attributes.end()) continue;
    Tensor list;
    if (const auto* tensor = std::get_if<Tensor>(&found->second)) {
      list = tensor->Reshaped({tensor->size()});
    } else if (const auto* texts = std::get_if<std::vector<std::string>>(&found->second)) {
      list = Tensor::FromStrings({std::ssize(*texts)}, *texts);
    } else if (const auto* integers = std::get_if<Ints>(&found->second)) {
      list = Tensor::FromInts(DType::kInt64, {std::ssize(*integers)}, *integers);
    } else {
      const std::vector<double> floats = call.FloatList(found->first.c_str());
      list = Tensor::FromDoubles(DType::kFloat32, {std::ssize(floats)}, floats);
    }
    if (list.size() > 0) return Array::Widen(list);
  }
  return Array(DType::kFloat32, Dims{0});
}

void Transform(std::string_view transform, std::span<double> scores) {
  if (transform == "LOGISTIC") {
    for (double& score : scores) score = 1 / (1 + std::exp(-score));
  } else if (transform == "PROBIT") {
    for (double& score : scores) score = Probit(score);
  } else if (transform != "NONE" && !scores.empty()) {
    const double largest = std::ranges::max(scores);
    double total = 0;
    for (double& score : scores) {
      if (score != 0 || transform == "SOFTMAX") total += score = std::exp(score - largest);
    }
    for (double& score : scores) score /= total;
  }
}

std::string_view TransformOf(const Call& call) {
  return call.Choice("post_transform", {"NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO", "PROBIT"});
}

int64_t IndexOfLargest(std::span<const double> scores) {
  return std::ranges::max_element(scores) - scores.begin();
}

Array ArrayOfScores(DType dtype, const std::vector<Scores>& rows, int64_t columns) {
  Array y(dtype, {std::ssize(rows), columns});
  auto next = y.mutable_reals().begin();
  for (const Scores& row : rows) next = std::copy_n(row.begin(), columns, next);
  return y;
}

}  // namespace assay::reference
