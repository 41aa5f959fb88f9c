// Feature extraction, for classical machine learning.
#include <algorithm>

#include "assay/backends/llvm_cpu/lower/lowerings.h"
#include "assay/backends/llvm_cpu/lower/patterns.h"

namespace assay::llvm_cpu {
namespace {

Outputs Binarizer(Op& op) {
  const Array& x = op.In(0);
  return op.Map(x.dtype(), x.dims(),
                [&](const Index& i) { return ToDouble(x(i)) > op.Float("threshold", 0); });
}

Outputs ArrayFeatureExtractor(Op& op) {
  const Array x = op.In(0).rank() == 1 ? op.In(0).Reshaped({1, op.In(0).size()}) : op.In(0);
  const Array& indices = op.In(1);
  op.Check(
      indices.dims(), [&](const Index& i) { return Inside({indices(i)}, {x.dim(-1)}); },
      "an index is out of range");
  return Rearrange(op, x, With(x.dims(), -1, indices.size()),
                   [&](const Index& i) { return With(i, -1, indices.Flat(i.back())); });
}

Array Table(Op& op, const Dims& numbers) {
  return op.Literal(Tensor::FromInts(DType::kInt64, {std::ssize(numbers)}, numbers));
}

// Returns a weight for each n-gram, in the order of the pool and not in that of the output.
Array GramWeights(Op& op, size_t grams, bool is_weighted) {
  std::vector<float> given = op.node().Get("weights", std::vector<float>());
  if (given.empty() || !is_weighted) given.assign(grams, 1.0F);
  Expect(given.size() == grams, "weights and ngram_indexes differ in length");
  return op.Literal(
      Tensor::FromDoubles(DType::kFloat32, {std::ssize(given)}, {given.begin(), given.end()}));
}

// Counts each n-gram of a pool of integers in each row, and weighs the counts as the mode says.
Array ScoreGrams(Op& op, const Array& rows) {
  const Dims& pool = op.node().Get<Dims>("pool_int64s");
  const Dims starts = Join(op.node().Get<Dims>("ngram_counts"), {std::ssize(pool)});
  const Dims& slots = op.node().Get<Dims>("ngram_indexes");
  Expect(!slots.empty() && std::ranges::min(Bounded(slots)) >= 0,
         "ngram_indexes is empty or negative");
  Expect(std::ranges::is_sorted(starts) && starts[0] >= 0, "ngram_counts does not fit the pool");
  const std::string mode = op.Choice("mode", {"TF", "IDF", "TFIDF"});
  const Array weights = GramWeights(op, slots.size(), /*is_weighted=*/mode != "TF");
  const Array scores = op.Allocate(DType::kFloat32, {rows.dim(0), std::ranges::max(slots) + 1},
                                   [](const Index&) { return 0; });
  const Array words = Table(op, pool);
  const Array slot_of = Table(op, slots);
  int64_t earlier = 0;
  for (int64_t n = 1; n < std::ssize(starts); ++n) {
    const int64_t grams = (starts[n] - starts[n - 1]) / n;
    const int64_t gaps =
        n == 1 ? 1 : std::clamp<int64_t>(op.Int("max_skip_count"), 0, rows.dim(1)) + 1;
    const bool wanted = n >= op.Int("min_gram_length") && n <= op.Int("max_gram_length");
    op.ForAll({wanted ? rows.dim(0) : 0, grams}, [&](const Index& i) {
      const Expr found = Sum(DType::kInt64, {gaps, rows.dim(1)}, [&](const Index& at) {
        return FoldAll({n}, Bool(true), [&](const Index& k, const Expr& so_far) {
          const Expr position = at[1] + k[0] * (at[0] + 1);
          return so_far && position < rows.dim(1) &&
                 ToIndex(rows({i[0], position})) == words({starts[n - 1] + i[1] * n + k[0]});
        });
      });
      const Expr gram = earlier + i[1];
      const Expr count = Cast(DType::kFloat32, mode == "IDF" ? Min(found, 1) : found);
      const Index place = {i[0], slot_of({gram})};
      op.Store(scores, place, scores(place) + count * weights({gram}));
    });
    earlier += grams;
  }
  Expect(earlier == std::ssize(slots), "ngram_indexes does not fit the pool");
  return scores;
}

Outputs TfIdfVectorizer(Op& op) {
  const Array& x = op.In(0);
  const Array scores = ScoreGrams(op, x.Reshaped({x.rank() == 1 ? 1 : x.dim(0), x.dim(-1)}));
  return scores.Reshaped(With(x.dims(), -1, scores.dim(1)));
}

}  // namespace

void AddFeatures(LoweringTable& table) {
  table.Add("ai.onnx.ml::ArrayFeatureExtractor", ArrayFeatureExtractor);
  table.Add("ai.onnx.ml::Binarizer", Binarizer);
  table.Add("TfIdfVectorizer", TfIdfVectorizer);
}

}  // namespace assay::llvm_cpu
