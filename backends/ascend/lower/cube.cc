#include "assay/backends/ascend/lower/cube.h"

namespace assay::ascend {

Array ForCube(const Op& op, const Array& x) {
  const Target& target = op.builder.target();
  if (x.dtype != DType::kFloat32 || target.chip->multiplies_float32) return x;
  if (op.widened_from != DType::kFloat16 && !target.allows_float16) {
    throw Unsupported("the ", target.chip->name,
                      " multiplies float32 only in float16, which option allow_float16 permits");
  }
  return Cast(x, DType::kFloat16);
}

Array MatMul(const Op& op, const Array& a, const Array& b) {
  constexpr size_t kHighestRankOfProduct = 6;
  Require(a.dtype == b.dtype, "it mixes ", a.dtype, " and ", b.dtype);
  if (b.rank() == 1) return Select(MatMul(op, a, Unsqueeze(b, 1)), -1, 0);
  if (a.rank() == 1) return Select(MatMul(op, Unsqueeze(a, 0), b), -2, 0);
  Require(a.dim(-1) == b.dim(-2), "cannot multiply ", a.dims, " by ", b.dims);
  const Dims batch =
      BroadcastDims(Sublist(a.dims, 0, a.rank() - 2), Sublist(b.dims, 0, b.rank() - 2));
  const Dims dims = Joined(batch, {a.dim(-2), b.dim(-1)});
  if (a.dim(-1) == 0) return BroadcastTo(Like(a, 0), dims);
  if (dims.size() > kHighestRankOfProduct) {
    const auto flat = [&](const Array& x) {
      const Dims matrix = {x.dim(-2), x.dim(-1)};
      return Reshape(BroadcastTo(x, Joined(batch, matrix)), Joined({NumElements(batch)}, matrix));
    };
    return Reshape(MatMul(op, flat(a), flat(b)), dims);
  }
  const Array left = ForCube(op, a);
  const Array y = op.builder.Uninitialized(left.dtype, dims);
  op.builder.Launch(Aclnn::kMatmul,
                    {left, ForCube(op, b), Out(y), op.builder.target().cube_math_type()});
  return Cast(y, a.dtype);
}

}  // namespace assay::ascend
