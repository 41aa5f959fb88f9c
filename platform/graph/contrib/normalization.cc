// The layer normalisations. A simplified one divides by the root mean square, and subtracts no
// mean.
#include "assay/contrib/declaration.h"
#include "assay/contrib/writer.h"

namespace assay::contrib {
namespace {

// Returns 1 / sqrt(mean(x^2) + epsilon) over the axes, which stay with size 1.
std::string InverseRootMeanSquare(Writer& g, const std::string& x, const Dims& axes, DType dtype) {
  const std::string wide = g.Cast(x, dtype);
  const std::string mean = g.Op("ReduceMean", {g.Op("Mul", {wide, wide}), g.Indices(axes)});
  const std::string epsilon = g.Number(dtype, g.call().Get<float>("epsilon"));
  return g.Op("Reciprocal", {g.Op("Sqrt", {g.Op("Add", {mean, epsilon})})});
}

// ONNX Runtime had this operator before ONNX took it over.
Names LayerNormalization(Writer& g) {
  if (g["X"].type.dtype != g["Scale"].type.dtype) g.Refuse("a 'Scale' of another type than 'X'");
  return g.MultiOp("LayerNormalization", {g["X"].value, g["Scale"].value, g["B"].value},
                   static_cast<int>(g.call().outputs.size()), g.call().attributes);
}

Names SimplifiedLayerNormalization(Writer& g) {
  const Operand& x = g["X"];
  const std::string y = g.Op("RMSNormalization", {x.value, g["scale"].value}, g.call().attributes);
  if (!g.Wants("inv_std_var")) return {y};
  const int64_t axis = g.Int("axis");
  Expect(-x.Rank() <= axis && axis < x.Rank(), "axis ", axis, " is out of range for ", x.type);
  Dims axes;
  for (int64_t i = axis < 0 ? axis + x.Rank() : axis; i < x.Rank(); ++i) axes.push_back(i);
  return {y, InverseRootMeanSquare(g, x.value, axes, DTypeFromOnnx(g.Int("stash_type")))};
}

std::string SumWithSkip(Writer& g) {
  const Operand& input = g["input"];
  const Operand& skip = g["skip"];
  input.ExpectRank(2, 3);
  skip.ExpectRank(2, input.HasRank(2) ? 2 : 3);
  // One skip may serve the whole batch.
  if (skip.HasRank(2)) skip.ExpectShape({input.Size(-2), input.Size(-1)});
  if (skip.HasRank(3))
    skip.ExpectShape({input.Size(0) == 1 ? 1 : kUnknown, input.Size(1), input.Size(2)});
  g["gamma"].ExpectShape({input.Size(-1)});
  g["bias"].ExpectShape({input.Size(-1)});
  return g.Plus(g.Op("Add", {input.value, skip.value}), g["bias"]);
}

Names SkipLayerNormalization(Writer& g) {
  g["beta"].ExpectShape({g["input"].Size(-1)});
  const std::string sum = SumWithSkip(g);
  Names outputs = g.MultiOp("LayerNormalization", {sum, g["gamma"].value, g["beta"].value},
                            g.Wants("mean") || g.Wants("inv_std_var") ? 3 : 1, g.Pick({"epsilon"}));
  outputs.resize(3);
  outputs.push_back(sum);
  return outputs;
}

Names SkipSimplifiedLayerNormalization(Writer& g) {
  g.RefuseOutput("mean");
  const std::string sum = SumWithSkip(g);
  return {g.Op("RMSNormalization", {sum, g["gamma"].value}, g.Pick({"epsilon"})), "",
          g.Wants("inv_std_var") ? InverseRootMeanSquare(g, sum, {-1}, DType::kFloat32) : "", sum};
}

// Returns the number of tokens that the mask keeps in each row, or zeros if there is no mask.
std::string MaskIndex(Writer& g) {
  const Operand& mask = g["mask"];
  const std::string kept =
      mask.present()
          ? g.Cast(g.Op("Equal", {mask.value, g.Number(DType::kInt32, 1)}), DType::kInt32)
          : g.Op("Mul", {g["input_ids"].value, g.Number(DType::kInt32, 0)});
  return g.Op("ReduceSum", {kept, g.Indices({1})}, {{"keepdims", int64_t{0}}});
}

Names EmbedLayerNormalization(Writer& g) {
  const Operand& ids = g["input_ids"];
  const Operand& segments = g["segment_ids"];
  const Operand& positions = g["position_ids"];
  const int64_t hidden = g["word_embedding"].Size(1);
  for (const char* port : {"input_ids", "segment_ids", "mask"})
    g[port].ExpectShape({ids.Size(0), ids.Size(1)});
  positions.ExpectShape({positions.Size(0) == 1 ? 1 : ids.Size(0), ids.Size(1)});
  for (const char* port : {"word_embedding", "position_embedding", "segment_embedding"})
    g[port].ExpectShape({kUnknown, hidden});
  for (const char* port : {"gamma", "beta"}) g[port].ExpectShape({hidden});
  Expect(segments.present() == g["segment_embedding"].present(),
         "it needs both or neither of 'segment_ids' and 'segment_embedding'");

  const auto rows = [&](const char* table, const std::string& indices) {
    return g.Op("Gather", {g[table].value, indices});
  };
  const std::string places =
      positions.present() ? positions.value : g.CountTo(g.SizeOf(ids.value, 1));
  std::string sum =
      g.Op("Add", {rows("word_embedding", ids.value), rows("position_embedding", places)});
  if (segments.present()) sum = g.Op("Add", {sum, rows("segment_embedding", segments.value)});
  return {g.Op("LayerNormalization", {sum, g["gamma"].value, g["beta"].value}, g.Pick({"epsilon"})),
          g.Wants("mask_index") ? MaskIndex(g) : "", sum};
}

constexpr std::string_view kDataAndScaleTypes =
    "T=float16,bfloat16,float32,float64 V=float16,bfloat16,float32,float64";

constexpr Declaration kNormalizationOperators[] = {
    {.op = "EmbedLayerNormalization",
     .inputs = "input_ids:int32 segment_ids:int32? word_embedding:T position_embedding:T "
               "segment_embedding:T? gamma:T beta:T mask:int32? position_ids:int32?",
     .outputs = "output mask_index embedding_sum",
     .types = "T=float16,float32",
     // Only ONNX Runtime's shape inference reads mask_index_type.
     .attributes = "epsilon:float=1e-12 mask_index_type:int?",
     .body = EmbedLayerNormalization},
    {.op = "LayerNormalization",
     .inputs = "X:T Scale:V B:V?",
     .outputs = "Y Mean InvStdDev",
     .types = kDataAndScaleTypes,
     .attributes = "axis:int=-1 epsilon:float=1e-5 stash_type:int=1",
     .body = LayerNormalization,
     .domain = "",
     .standard_from = 17},
    {.op = "SimplifiedLayerNormalization",
     .inputs = "X:T scale:V",
     .outputs = "Y inv_std_var",
     .types = kDataAndScaleTypes,
     .attributes = "axis:int=-1 epsilon:float=1e-5 stash_type:int=1",
     .body = SimplifiedLayerNormalization,
     .domain = ""},
    {.op = "SkipLayerNormalization",
     .inputs = "input:T skip:T gamma:T beta:T? bias:T?",
     .outputs = "output mean inv_std_var input_skip_bias_sum",
     .types = "T=float16,bfloat16,float32",
     .attributes = "epsilon:float=1e-12",
     .body = SkipLayerNormalization},
    {.op = "SkipSimplifiedLayerNormalization",
     .inputs = "input:T skip:T gamma:T bias:T?",
     .outputs = "output mean inv_std_var input_skip_bias_sum",
     .types = "T=float16,bfloat16,float32",
     .attributes = "epsilon:float=1e-12",
     .body = SkipSimplifiedLayerNormalization},
};

}  // namespace

std::span<const Declaration> NormalizationOperators() { return kNormalizationOperators; }

}  // namespace assay::contrib
