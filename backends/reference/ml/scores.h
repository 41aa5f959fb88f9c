// What the classical models share: rows of features in, and rows of scores and labels out.
#ifndef ASSAY_BACKENDS_REFERENCE_ML_SCORES_H_
#define ASSAY_BACKENDS_REFERENCE_ML_SCORES_H_

#include <span>
#include <string_view>
#include <vector>

#include "assay/backends/reference/call.h"

namespace assay::reference {

using Scores = std::vector<double>;

// The weights of these models are attributes, to which a run that rounds adds no noise. So each of
// their sums strays by itself, as far as one in float32 may.
class NoisySum {
 public:
  void Add(double term);
  double Total(const Call& call, DType dtype = DType::kFloat32) const;

 private:
  double sum_ = 0;
  double sizes_ = 0;
  double terms_ = 0;
};

// Returns the input as floats with two axes. A vector is one row.
Array FeatureRows(const Array& x);
std::span<const double> RowOf(const Array& rows, int64_t index);

// Returns the list that the node has among the attributes `stem`_ints, _int64s, _floats, _strings,
// _tensor and _as_tensor, and `stem` itself. Without any, it is an empty list of floats.
Array ListAttribute(const Call& call, const std::string& stem);

// The transform is one of those that `post_transform` names.
void Transform(std::string_view transform, std::span<double> scores);
std::string_view TransformOf(const Call& call);

// The first of several largest wins.
int64_t IndexOfLargest(std::span<const double> scores);

Array ArrayOfScores(DType dtype, const std::vector<Scores>& rows, int64_t columns);

}  // namespace assay::reference

#endif  // ASSAY_BACKENDS_REFERENCE_ML_SCORES_H_
