// ONNX Runtime's product with 4-bit weights.
#include "assay/backends/llvm_cpu/lower/lowerings.h"
#include "assay/backends/llvm_cpu/lower/patterns.h"

namespace assay::llvm_cpu {
namespace {

// With more rows, turning each weight into a float again would cost more than reading floats.
constexpr int64_t kMostRowsOnPackedWeights = 4;
// So many columns are summed side by side, in several vectors.
constexpr int64_t kColumnsAtOnce = 32;
constexpr int64_t kWeightsInAWord = 8;

// Each column's weights come in blocks, which have a scale and a zero point.
struct BlockedWeights {
  explicit BlockedWeights(const Op& op)
      : depth(op.Int("K")), columns(op.Int("N")), block(op.Int("block_size")) {
    Bounded({depth, columns, block});
    Expect(depth > 0 && columns > 0 && block > 0 && block % (2 * kWeightsInAWord) == 0,
           "K, N and block_size do not describe a matrix");
    blocks = (depth + block - 1) / block;
    ExpectDims(op.In(1), {columns, blocks, block / 2});
    bytes = op.In(1).Reshaped({columns, blocks * block / 2});
    scales = op.In(2).Reshaped({columns, blocks});
    if (op.Has(3))
      zeros = op.In(3).Reshaped({columns, IsFloat(op.In(3).dtype()) ? blocks : (blocks + 1) / 2});
  }

  static Expr Nibble(const Array& packed, const Expr& column, const Expr& place) {
    const Expr byte = Cast(DType::kInt32, packed({column, place / 2}));
    return Cast(DType::kFloat32, (byte >> Cast(DType::kInt32, place % 2 * 4)) & 15);
  }
  Expr Zero(const Expr& column, const Expr& which) const {
    if (!zeros) return Constant(DType::kFloat32, 8);
    return IsFloat(zeros->dtype()) ? (*zeros)({column, which}) : Nibble(*zeros, column, which);
  }

  int64_t depth;
  int64_t columns;
  int64_t block;
  int64_t blocks = 0;
  Array bytes;
  Array scales;
  std::optional<Array> zeros;
};

// Reads each weight once, as half a byte, since a decoding step waits for memory and little else.
Array MultiplyPacked(Op& op, const Array& rows, const BlockedWeights& w) {
  const int64_t groups = (w.columns + kColumnsAtOnce - 1) / kColumnsAtOnce;
  const int64_t words_in_a_block = w.block / kWeightsInAWord;
  const auto column = [](const Index& i) { return i[0] * kColumnsAtOnce + i[2]; };
  // These three depend on the weights alone, and hold neighbouring columns side by side.
  const Array words = op.Map(
      DType::kInt32, {groups, w.blocks * words_in_a_block, kColumnsAtOnce}, [&](const Index& i) {
        return Fold(4, IntConstant(DType::kInt32, 0), [&](const Expr& byte, const Expr& word) {
          return word | Cast(DType::kInt32, w.bytes({column(i), i[1] * 4 + byte}))
                            << Cast(DType::kInt32, byte * 8);
        });
      });
  const Dims by_block = {groups, w.blocks, kColumnsAtOnce};
  const Array scales = op.Map(DType::kFloat32, by_block,
                              [&](const Index& i) { return w.scales({column(i), i[1]}); });
  const Array zeros =
      op.Map(DType::kFloat32, by_block, [&](const Index& i) { return w.Zero(column(i), i[1]); });
  const Array x = op.Map(DType::kFloat32, {rows.dim(0), w.blocks * w.block}, [&](const Index& i) {
    return Select(i[1] < w.depth, rows(i), Constant(DType::kFloat32, 0));
  });

  const Expr nothing = Constant(DType::kFloat32, 0);
  const Array sums =
      op.Map(DType::kFloat32, {rows.dim(0), groups, kColumnsAtOnce}, [&](const Index& i) {
        return Fold(w.blocks, nothing, [&](const Expr& block, const Expr& total) {
          const Index of_block = {i[1], block, i[2]};
          const Expr own = Fold(words_in_a_block, nothing, [&](const Expr& within, Expr sum) {
            const Expr word = block * words_in_a_block + within;
            const Expr eight = words({i[1], word, i[2]});
            for (int k = 0; k < kWeightsInAWord; ++k) {
              const Expr steps = Cast(DType::kFloat32, (eight >> (4 * k)) & 15) - zeros(of_block);
              sum = MulAdd(x({i[0], word * kWeightsInAWord + k}), steps, sum);
            }
            return sum;
          });
          return MulAdd(own, scales(of_block), total);
        });
      });
  return sums.Reshaped({rows.dim(0), groups * kColumnsAtOnce});
}

Array MultiplyUnpacked(Op& op, const Array& rows, const BlockedWeights& w) {
  const Array weights = op.Map(DType::kFloat32, {w.depth, w.columns}, [&](const Index& i) {
    const Expr block = i[0] / w.block;
    return (BlockedWeights::Nibble(w.bytes, i[1], i[0]) - w.Zero(i[1], block)) *
           w.scales({i[1], block});
  });
  return MatMul(op, DType::kFloat32, rows, weights,
                [](const Expr& sum, const Index&) { return sum; });
}

Outputs MatMulNBits(Op& op) {
  const BlockedWeights weights(op);
  const Array& a = op.In(0);
  Expect(a.dim(-1) == weights.depth, "shape ", a.dims(), " should end in K");
  if (op.Has(5)) ExpectDims(op.In(5), {weights.columns});
  const int64_t count = a.size() / weights.depth;
  const Array given = a.Reshaped({count, weights.depth});
  const Array rows =
      op.Map(DType::kFloat32, given.dims(), [&](const Index& i) { return given(i); });
  const Array sums =
      (count <= kMostRowsOnPackedWeights ? MultiplyPacked : MultiplyUnpacked)(op, rows, weights);
  const Array y = op.Map(a.dtype(), {count, weights.columns}, [&](const Index& i) {
    return op.Has(5) ? sums(i) + op.In(5)({i[1]}) : sums(i);
  });
  return y.Reshaped(With(a.dims(), -1, weights.columns));
}

// The other forms run as their function body.
bool HasFourBitsInOrder(const Node& node) {
  return node.Get<int64_t>("bits", 4) == 4 && !node.has_input(4);
}

}  // namespace

void AddBlockQuantized(LoweringTable& table) {
  table.AddIf("com.microsoft::MatMulNBits", MatMulNBits, HasFourBitsInOrder);
}

}  // namespace assay::llvm_cpu
