// Weights of a few bits, with a scale and a zero point for each block of them.
#include <bit>

#include "assay/contrib/declaration.h"
#include "assay/contrib/writer.h"

namespace assay::contrib {
namespace {

int64_t PartsNeeded(int64_t count, int64_t per_part) {
  return count == kUnknown ? kUnknown : (count + per_part - 1) / per_part;
}

int64_t BlockSize(const Writer& g) {
  const int64_t size = g.Positive("block_size");
  Expect(size >= 16 && std::has_single_bit(static_cast<uint64_t>(size)),
         "attribute 'block_size' is ", size, ", but must be a power of two from 16 on");
  return size;
}

int64_t BitsOfWeight(const Writer& g) {
  const int64_t bits = g.Int("bits");
  if (bits != 2 && bits != 4 && bits != 8) g.Refuse(StrCat("bits=", bits));
  return bits;
}

// Adds an axis for the numbers in each byte, of which the lowest bits are the first. With
// `centers`, each loses the default zero point, which is the middle of its range.
std::string Unpack(Writer& g, const std::string& bytes, DType dtype, bool centers) {
  const int64_t bits = BitsOfWeight(g);
  const int64_t per_byte = 8 / bits;
  Tensor table(dtype, {256, per_byte});
  for (int64_t i = 0; i < table.size(); ++i) {
    const int64_t number = (i / per_byte >> (i % per_byte * bits)) % (1 << bits);
    table.SetDouble(i, static_cast<double>(centers ? number - (1 << (bits - 1)) : number));
  }
  return g.Op("Gather", {g.Constant(table), g.Cast(bytes, DType::kInt32)});
}

// Returns the zero points as [N, blocks]. Each row of packed ones starts at a whole byte.
std::string ZeroPointsOfMatrix(Writer& g, int64_t rows, int64_t blocks) {
  const Operand& zeros = g["zero_points"];
  const DType dtype = g["A"].type.dtype;
  if (zeros.type.dtype != DType::kUint8) {
    zeros.ExpectCount(rows * blocks);
    return g.Reshape(g.Convert(zeros.value, zeros.type.dtype, dtype), {rows, blocks});
  }
  zeros.ExpectCount(rows * PartsNeeded(blocks, 8 / BitsOfWeight(g)));
  const std::string unpacked = Unpack(g, zeros.value, dtype, /*centers=*/false);
  return g.Slice(g.Reshape(unpacked, {rows, kUnknown}), 1, 0, blocks);
}

// The body is exact. What `accuracy_level` allows a backend to lose is a part of the bound.
Names MatMulNBits(Writer& g) {
  const Operand& a = g["A"];
  const Operand& groups = g["g_idx"];
  const bool has_zeros = g["zero_points"].present();
  const int64_t k = g.Positive("K");
  const int64_t n = g.Positive("N");
  const int64_t block = BlockSize(g);
  const int64_t blocks = PartsNeeded(k, block);
  if (const int64_t level = g.Int("accuracy_level"); level < 0 || level > 4)
    g.Refuse(StrCat("accuracy_level=", level));
  Expect(!a.HasRank(0) && (a.Size(-1) == kUnknown || a.Size(-1) == k), "input 'A' is ", a.type,
         ", but its last axis must have the size K, ", k);
  g["B"].ExpectShape({n, blocks, block * BitsOfWeight(g) / 8});
  g["scales"].ExpectCount(n * blocks);
  groups.ExpectShape({groups.Size(0) == blocks * block ? blocks * block : k});
  g["bias"].ExpectShape({n});

  const auto as_matrix = [&](const std::string& weights) {
    const std::string padded = g.Reshape(weights, {n, blocks * block});
    return k == blocks * block ? padded : g.Slice(padded, 1, 0, k);
  };
  // With g_idx, each column names the block whose scale and zero point it takes.
  const auto for_each_weight = [&](const std::string& by_block) {
    if (!groups.present()) return g.Unsqueeze(by_block, {2});
    return g.Op("Gather", {by_block, g.Slice(groups.value, 0, 0, k)}, {{"axis", int64_t{1}}});
  };
  std::string weights = Unpack(g, g["B"].value, a.type.dtype, /*centers=*/!has_zeros);
  weights = groups.present() ? as_matrix(weights) : g.Reshape(weights, {n, blocks, block});
  const std::string scales = for_each_weight(g.Reshape(g["scales"].value, {n, blocks}));
  const std::string zeros = has_zeros ? for_each_weight(ZeroPointsOfMatrix(g, n, blocks)) : "";
  if (IsFloat(g["zero_points"].type.dtype)) {
    // A kernel scales such a zero point by itself, so the bound must allow for that cancellation.
    weights = g.Op("Sub", {g.Op("Mul", {weights, scales}), g.Op("Mul", {zeros, scales})});
  } else {
    weights = g.Op("Mul", {has_zeros ? g.Op("Sub", {weights, zeros}) : weights, scales});
  }
  if (!groups.present()) weights = as_matrix(weights);
  return {g.Plus(g.Op("MatMul", {a.value, g.Transpose(weights, {1, 0})}), g["bias"])};
}

int64_t AxisOfData(const Writer& g, const char* key) {
  const int64_t rank = g["data"].Rank();
  Expect(-rank <= g.Int(key) && g.Int(key) < rank, "attribute '", key, "' is ", g.Int(key),
         ", which is out of range for ", g["data"].type);
  return (g.Int(key) + rank) % rank;
}

// Data of uint8 is packed along its last axis, and so are its zero points.
void ExpectBlockedShapes(const Writer& g, int64_t axis, int64_t per_byte) {
  const Operand& data = g["data"];
  Dims dims;
  for (int64_t i = 0; i < data.Rank(); ++i) dims.push_back(data.Size(i));
  if (dims[axis] != kUnknown) dims[axis] = PartsNeeded(dims[axis] * per_byte, BlockSize(g));
  g["scales"].ExpectShape(dims);
  dims[axis] = PartsNeeded(dims[axis], per_byte);
  g["zero_points"].ExpectShape(dims);
}

Names GatherBlockQuantized(Writer& g) {
  const Operand& data = g["data"];
  const Operand& zeros = g["zero_points"];
  const int64_t gather_axis = AxisOfData(g, "gather_axis");
  const int64_t block_axis = AxisOfData(g, "quantize_axis");
  const bool is_packed = data.type.dtype == DType::kUint8;
  Expect(is_packed || g.Int("bits") == 4, "data of ", data.type.dtype, " needs bits=4");
  if (is_packed && (gather_axis != 0 || block_axis == 0 || block_axis != data.Rank() - 1))
    g.Refuse(
        "data of uint8 with another gather_axis than the first or quantize_axis than the last");
  ExpectBlockedShapes(g, block_axis, is_packed ? 8 / BitsOfWeight(g) : 1);

  const auto gather = [&](const std::string& table) {
    return g.Op("Gather", {table, g["indices"].value}, {{"axis", gather_axis}});
  };
  // Gathering comes first where it can, so that only the wanted rows are dequantised.
  const bool gathers_first = gather_axis != block_axis;
  const auto rows = [&](const std::string& table) { return gathers_first ? gather(table) : table; };
  const auto integers = [&](const Operand& table) -> std::string {
    if (!table.present()) return "";
    if (!is_packed) return rows(g.Cast(table.value, DType::kInt8));
    const DType dtype = zeros.present() ? DType::kUint8 : DType::kInt8;
    // A zero keeps the size of its axis.
    Dims merged(data.Rank() + g["indices"].Rank() - 1, 0);
    merged.back() = table.Size(-1) > 0 ? table.Size(-1) * 8 / BitsOfWeight(g) : kUnknown;
    return g.Reshape(Unpack(g, rows(table.value), dtype, /*centers=*/!zeros.present()), merged);
  };
  const std::string scales = rows(g["scales"].value);
  std::string zero_points = integers(zeros);
  if (is_packed && zeros.present()) {
    const std::string blocks = g.Op("Shape", {scales}, {{"start", int64_t{-1}}});
    zero_points = g.Op("Slice", {zero_points, g.Indices({0}), blocks, g.Indices({-1})});
  }
  const int64_t axis = block_axis > gather_axis ? block_axis - data.Rank() : block_axis;
  const std::string y = g.Op("DequantizeLinear", {integers(data), scales, zero_points},
                             {{"axis", axis}, {"block_size", BlockSize(g)}});
  return {gathers_first ? y : gather(y)};
}

constexpr Declaration kBlockQuantizedOperators[] = {
    {.op = "GatherBlockQuantized",
     .inputs = "data:Q indices:I scales:T zero_points:Q?",
     .outputs = "output",
     .types = "Q=int4,uint4,uint8 I=int32,int64 T=float16,bfloat16,float32",
     .attributes = "bits:int=4 block_size:int=128 gather_axis:int=0 quantize_axis:int=1",
     .body = GatherBlockQuantized},
    {.op = "MatMulNBits",
     .inputs = "A:T B:uint8 scales:T zero_points:Z? g_idx:int32? bias:T?",
     .outputs = "Y",
     .types = "T=float16,bfloat16,float32 Z=uint8,float16,bfloat16,float32",
     .attributes = "K:int N:int accuracy_level:int=0 bits:int=4 block_size:int",
     .body = MatMulNBits},
};

}  // namespace

std::span<const Declaration> BlockQuantizedOperators() { return kBlockQuantizedOperators; }

}  // namespace assay::contrib
