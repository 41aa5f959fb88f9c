#include "assay/contrib/attention_parts.h"

namespace assay::contrib {

int64_t HeadSize(int64_t hidden, int64_t heads) {
  if (hidden == kUnknown) return kUnknown;
  Expect(hidden > 0 && hidden % heads == 0, "a hidden size of ", hidden, " does not divide into ",
         heads, " heads");
  return hidden / heads;
}

int64_t HiddenSize(int64_t head_size, int64_t heads) {
  return head_size == kUnknown ? kUnknown : head_size * heads;
}

std::string SplitHeads(Writer& g, const std::string& x, int64_t heads, int64_t head_size) {
  return g.Transpose(g.Reshape(x, {0, 0, heads, head_size}), {0, 2, 1, 3});
}

std::string JoinHeads(Writer& g, const std::string& x, int64_t hidden) {
  return g.Reshape(g.Transpose(x, {0, 2, 1, 3}), {0, 0, hidden});
}

std::string BiasUnless(Writer& g, const std::string& visible, double elsewhere) {
  return g.Op("Where",
              {visible, g.Number(DType::kFloat32, 0), g.Number(DType::kFloat32, elsewhere)});
}

std::string GivenBias(Writer& g, int64_t batch, int64_t queries) {
  const Operand& bias = g["attention_bias"];
  if (!bias.present()) return "";
  bias.ExpectShape({bias.Size(0) == 1 ? 1 : batch, bias.Size(1) == 1 ? 1 : g.Int("num_heads"),
                    queries, kUnknown});
  return g.Convert(bias.value, bias.type.dtype, DType::kFloat32);
}

std::string Attend(Writer& g, const Heads& heads, const std::string& bias) {
  Attributes attributes;
  // A scale of 0 stands for the usual one.
  if (g.call().Get<float>("scale") != 0) attributes.merge(g.Pick({"scale"}));
  if (g.call().Get<float>("softcap", 0) > 0) attributes.merge(g.Pick({"softcap"}));
  return g.Op("Attention", {heads.queries, heads.keys, heads.values, bias}, attributes);
}

std::string Rotate(Writer& g, const std::string& x, int64_t head_size, const std::string& positions,
                   bool is_interleaved) {
  const Operand& cosines = g["cos_cache"];
  const Operand& sines = g["sin_cache"];
  Expect(cosines.present() && sines.present(), "it lacks 'cos_cache' or 'sin_cache'");
  cosines.ExpectShape({kUnknown, kUnknown});
  sines.ExpectShape({cosines.Size(0), cosines.Size(1)});
  const int64_t pairs = cosines.Size(1);
  if (pairs == kUnknown) g.Refuse("an input 'cos_cache' of unknown width");
  Expect(pairs > 0 && (head_size == kUnknown || 2 * pairs <= head_size), "input 'cos_cache' is ",
         cosines.type, ", but a head has ", head_size, " elements to turn in pairs");
  return g.Op(
      "RotaryEmbedding",
      {x, g.Op("Gather", {cosines.value, positions}), g.Op("Gather", {sines.value, positions})},
      {{"interleaved", int64_t{is_interleaved}}, {"rotary_embedding_dim", 2 * pairs}});
}

}  // namespace assay::contrib
