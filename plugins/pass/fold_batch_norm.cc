#include "assay/pass/rewrite.h"
#include "assay/pass/standard_passes.h"

namespace assay {
namespace {

bool IsInferenceNorm(const Node& node) {
  // Older opsets have another broadcasting rule.
  constexpr int kOldestOpset = 7;
  return node.opset >= kOldestOpset && node.outputs.size() == 1 &&
         node.Get<int64_t>("training_mode", 0) == 0 && node.Get<int64_t>("spatial", 1) == 1;
}

Pattern ConvThenNorm() {
  using pattern::Constant;
  const Pattern conv = pattern::Op("Conv", {"x", Constant("w"), pattern::Optional(Constant("b"))});
  return pattern::Op("BatchNormalization",
                     {conv.As("conv").WithOneUse(), Constant("scale"), Constant("bias"),
                      Constant("mean"), Constant("variance")})
      .Where(IsInferenceNorm);
}

// With k = scale / sqrt(variance + epsilon):
//   norm(conv(x, w, b)) = conv(x, w * k, (b - mean) * k + bias)
void FoldNormIntoConv(Rewrite& r) {
  const Tensor weight = r.constant("w");
  // Folding in a half-precision type would round too often.
  if (weight.rank() < 3 || Bits(weight.dtype()) < 32) return;
  const Type per_channel = Type::Of(weight.dtype(), {weight.dims()[0]});
  for (const char* vector : {"b", "scale", "bias", "mean", "variance"}) {
    if (r.Has(vector) && Type::Of(r.constant(vector)) != per_channel) return;
  }
  const std::string centred =
      r.Has("b") ? r.Op("Sub", {r["b"], r["mean"]}) : r.Op("Neg", {r["mean"]});
  const std::string epsilon =
      r.Constant(Tensor::FromDoubles(weight.dtype(), {}, {r.root().Get<float>("epsilon", 1e-5F)}));
  const std::string k =
      r.Op("Div", {r["scale"], r.Op("Sqrt", {r.Op("Add", {r["variance"], epsilon})})});
  Dims column(weight.rank(), 1);
  column[0] = weight.dims()[0];
  const std::string new_weight =
      r.Op("Mul", {r["w"], r.Op("Reshape", {k, r.Constant(Ints(column))})});
  const std::string new_bias = r.Op("Add", {r.Op("Mul", {centred, k}), r["bias"]});
  r.ReplaceWith(r.Copy(r.node("conv"), {r["x"], new_weight, new_bias}));
}

}  // namespace

Pass FoldBatchNormPass() {
  return {"fold-batch-norm", "Folds a BatchNormalization into the weights of the Conv before it", 2,
          [](Graph& graph, const PassContext& context) {
            static const Pattern kPattern = ConvThenNorm();
            return RewriteMatches(graph, kPattern, FoldNormIntoConv, context.host);
          }};
}

}  // namespace assay
