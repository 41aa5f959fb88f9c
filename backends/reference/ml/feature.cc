// Operators that scale, fill and select a model's features.
#include <algorithm>
#include <cmath>

#include "assay/backends/reference/ml/kernels.h"
#include "assay/backends/reference/ml/scores.h"

namespace assay::reference {
namespace {

// Returns the list's entry for an element of x. The list has one for all, or one for each feature.
int64_t EntryFor(const Array& list, const Array& x, int64_t element) {
  Require(list.size() == 1 || list.size() == x.dim(-1), "a list of ", list.size(),
          " numbers does not fit ", x);
  return element % list.size();
}

Results ArrayFeatureExtractor(const Call& call) {
  const Array x = call[0].rank() == 1 ? call[0].Reshaped({1, call[0].size()}) : call[0];
  const Ints positions = call.IntsOf(1);
  for (const int64_t position : positions)
    Require(position >= 0 && position < x.dim(-1), x, " has no feature ", position);
  return TakeAlong(x, Axis(-1, x.rank()), positions);
}

Results Binarizer(const Call& call) {
  const Array x = call.UsuallyRounded(call[0]);
  const double threshold = call.Float("threshold");
  Array y(x.dtype(), x.dims());
  for (int64_t i = 0; i < y.size(); ++i) y.SetNumber(i, x.Number(i) > threshold ? 1 : 0);
  return y;
}

// An input that is wider than its place is cut, and zeros fill the place of a narrower one.
Results FeatureVectorizer(const Call& call) {
  const Ints widths = call.IntList("inputdimensions");
  Require(widths.size() == call.inputs().size(), "inputdimensions needs a size for each input");
  Arrays parts;
  const Array zero(DType::kFloat32, Dims());
  for (const int64_t width : widths) {
    const Array rows = FeatureRows(call[parts.size()]).As(DType::kFloat32);
    Require(width >= 0, "inputdimensions has a negative size");
    Ints positions = Iota(width);
    std::ranges::replace_if(positions, [&](int64_t i) { return i >= rows.dim(1); }, -1);
    parts.push_back(TakeAlong(rows, 1, positions, &zero));
  }
  return Concatenate(parts, 1);
}

Results Imputer(const Call& call) {
  const Array x = call.UsuallyRounded(call[0]);
  const Array fills = ListAttribute(call, "imputed_value");
  const long double missing = IsFloat(x.dtype())
                                  ? static_cast<long double>(call.Float("replaced_value_float"))
                                  : call.Int("replaced_value_int64");
  Array y = x.Clone();
  for (int64_t i = 0; i < y.size(); ++i) {
    if (x.Number(i) == missing || (std::isnan(missing) && std::isnan(x.Number(i))))
      y.SetNumber(i, fills.Number(EntryFor(fills, x, i)));
  }
  return y;
}

Results Normalizer(const Call& call) {
  const std::string_view norm = call.Choice("norm", {"MAX", "L1", "L2"});
  const Array rows = FeatureRows(call[0]);
  std::vector<Scores> results;
  for (int64_t i = 0; i < rows.dim(0); ++i) {
    const std::span<const double> row = RowOf(rows, i);
    double size = norm == "MAX" && !row.empty() ? std::ranges::max(row) : 0;
    for (const double x : row) size += norm == "L1" ? std::fabs(x) : norm == "L2" ? x * x : 0;
    if (norm == "L2") size = std::sqrt(size);
    for (double& x : results.emplace_back(row.begin(), row.end())) x = size == 0 ? x : x / size;
  }
  return ArrayOfScores(DType::kFloat32, results, rows.dim(1)).Reshaped(call[0].dims());
}

Results Scaler(const Call& call) {
  const Array& x = call[0];
  const Array offsets = ListAttribute(call, "offset");
  const Array scales = ListAttribute(call, "scale");
  Array y(DType::kFloat32, x.dims());
  for (int64_t i = 0; i < y.size(); ++i) {
    y.SetNumber(i, (x.Number(i) - offsets.Number(EntryFor(offsets, x, i))) *
                       scales.Number(EntryFor(scales, x, i)));
  }
  return y;
}

constexpr Kernel kFeatureKernels[] = {
    {"ai.onnx.ml::ArrayFeatureExtractor", ArrayFeatureExtractor},
    {"ai.onnx.ml::Binarizer", Binarizer},
    {"ai.onnx.ml::FeatureVectorizer", FeatureVectorizer},
    {"ai.onnx.ml::Imputer", Imputer},
    {"ai.onnx.ml::Normalizer", Normalizer},
    {"ai.onnx.ml::Scaler", Scaler},
};

}  // namespace

std::span<const Kernel> FeatureKernels() { return kFeatureKernels; }

}  // namespace assay::reference
