// Attention with a padding mask and a cache that grows, and rotary position embeddings.
#include <cmath>

#include "assay/contrib/attention_parts.h"
#include "assay/contrib/declaration.h"

namespace assay::contrib {
namespace {

// A mask of one axis has the end of the visible keys for each item of the batch. It may then have
// their start for each item too.
std::string VisibleByLengths(Writer& g, const Operand& mask, const Heads& heads) {
  const int64_t batch = g.At(0).Size(0);
  if (batch != kUnknown && mask.Size(0) == 3 * batch + 2)
    g.Refuse(StrCat("an input '", mask.port, "' with the starts of packed sequences"));
  mask.ExpectCount(batch == kUnknown || mask.Size(0) == batch ? kUnknown : 2 * batch);
  const std::string numbers = g.Cast(mask.value, DType::kInt64);
  const std::string count = g.SizeOf(heads.queries, 0);
  const std::string items = g.Unsqueeze(g.CountTo(count), {1, 2, 3});
  const std::string with_starts = g.Concat({numbers, g.Op("Sub", {numbers, numbers})}, 0);
  const std::string places = g.CountTo(g.SizeOf(heads.keys, 2));
  const std::string ends = g.Op("Gather", {with_starts, items});
  const std::string starts = g.Op("Gather", {with_starts, g.Op("Add", {items, count})});
  return g.Op("And", {g.Op("LessOrEqual", {starts, places}), g.Op("Less", {places, ends})});
}

std::string VisibleByMask(Writer& g, const Operand& mask, const Heads& heads) {
  if (mask.Rank() == 1) return VisibleByLengths(g, mask, heads);
  if (mask.Rank() == 4) g.Refuse(StrCat("an input '", mask.port, "' of four axes"));
  mask.ExpectRank(1, 3);
  const std::string kept = g.Op("Greater", {mask.value, g.Number(DType::kInt32, 0)});
  return g.Unsqueeze(kept, mask.Rank() == 2 ? Dims{1, 2} : Dims{1});
}

// The queries are those of the last keys.
std::string VisibleByOrder(Writer& g, const Heads& heads) {
  const std::string queries = g.SizeOf(heads.queries, 2);
  const std::string keys = g.SizeOf(heads.keys, 2);
  const std::string own = g.Op("Add", {g.CountTo(queries), g.Op("Sub", {keys, queries})});
  return g.Op("LessOrEqual", {g.CountTo(keys), g.Unsqueeze(own, {0, 1, 3})});
}

// A masked key only loses `mask_filter_value`, so a query that sees no key attends to all of them.
std::string AttendUnderMask(Writer& g, const Heads& heads, const Operand& mask) {
  std::string bias = GivenBias(g, g.At(0).Size(0), g.At(0).Size(1));
  const auto add = [&](const std::string& more) {
    bias = bias.empty() ? more : g.Op("Add", {bias, more});
  };
  if (mask.present())
    add(BiasUnless(g, VisibleByMask(g, mask, heads), g.call().Get<float>("mask_filter_value")));
  if (g.Flag("unidirectional")) add(BiasUnless(g, VisibleByOrder(g, heads), -INFINITY));
  return Attend(g, heads, bias);
}

// Returns the hidden sizes of the queries, the keys and the values.
Dims ProjectedSizes(const Writer& g) {
  const Operand& weights = g["weights"];
  if (!g.call().Has("qkv_hidden_sizes")) {
    Expect(weights.Size(1) == kUnknown || weights.Size(1) % 3 == 0, "input 'weights' is ",
           weights.type, ", but its columns must divide into queries, keys and values");
    const int64_t size = weights.Size(1) == kUnknown ? kUnknown : weights.Size(1) / 3;
    return {size, size, size};
  }
  const auto& sizes = g.call().Get<Dims>("qkv_hidden_sizes");
  const auto is_size = [](int64_t size) { return size > 0 && size <= INT32_MAX; };
  Expect(sizes.size() == 3 && sizes[0] == sizes[1] && is_size(sizes[0]) && is_size(sizes[2]),
         "attribute 'qkv_hidden_sizes' must be three sizes, of which the first two are equal");
  weights.ExpectShape({kUnknown, sizes[0] + sizes[1] + sizes[2]});
  return sizes;
}

Names Attention(Writer& g) {
  for (const char* key : {"do_rotary", "past_present_share_buffer", "rotary_embedding_dim"})
    g.RefuseUnlessDefault(key);
  g.RefuseInput("past_sequence_length");
  const Operand& input = g["input"];
  const Operand& past = g["past"];
  const int64_t count = g.Positive("num_heads");
  input.ExpectShape({kUnknown, kUnknown, kUnknown});
  g["weights"].ExpectShape({input.Size(2), kUnknown});
  g["bias"].ExpectShape({g["weights"].Size(1)});
  const Dims sizes = ProjectedSizes(g);
  past.ExpectShape({2, input.Size(0), count, kUnknown, HeadSize(sizes[1], count)});

  const std::string projected =
      g.Plus(g.Op("MatMul", {input.value, g["weights"].value}), g["bias"]);
  Names parts =
      sizes[0] == kUnknown
          ? g.MultiOp("Split", {projected}, 3, {{"axis", int64_t{2}}, {"num_outputs", int64_t{3}}})
          : g.MultiOp("Split", {projected, g.Indices(sizes)}, 3, {{"axis", int64_t{2}}});
  for (int64_t i = 0; i < 3; ++i) {
    parts[i] = SplitHeads(g, parts[i], count, HeadSize(sizes[i], count));
    if (i > 0 && past.present())
      parts[i] = g.Concat({g.Op("Gather", {past.value, g.Index(i - 1)}), parts[i]}, 2);
  }
  const std::string y = AttendUnderMask(g, {parts[0], parts[1], parts[2]}, g["mask_index"]);
  return {JoinHeads(g, y, sizes[2]),
          g.Wants("present") ? g.Concat({g.Unsqueeze(parts[1], {0}), g.Unsqueeze(parts[2], {0})}, 0)
                             : ""};
}

// Returns the keys or the values by head, after the past ones. Those that come by head already have
// their bias.
std::string KeysOrValues(Writer& g, const Operand& fresh, const Operand& past, int64_t head_size,
                         const std::string& bias) {
  const int64_t batch = g["query"].Size(0);
  const int64_t count = g.Int("num_heads");
  past.ExpectShape({batch, count, kUnknown, head_size});
  if (fresh.HasRank(4)) {
    fresh.ExpectShape({batch, count, kUnknown, head_size});
    Expect(!past.present(), "input '", fresh.port, "' is by head, so it cannot have a past");
    return fresh.value;
  }
  fresh.ExpectShape({batch, kUnknown, HiddenSize(head_size, count)});
  const std::string by_head = SplitHeads(
      g, bias.empty() ? fresh.value : g.Op("Add", {fresh.value, bias}), count, head_size);
  return past.present() ? g.Concat({past.value, by_head}, 2) : by_head;
}

Names MultiHeadAttention(Writer& g) {
  for (const char* port : {"past_sequence_length", "cache_indirection"}) g.RefuseInput(port);
  g.RefuseOutput("qk");
  const Operand& query = g["query"];
  const Operand& key = g["key"];
  const Operand& value = g["value"];
  const Operand& bias = g["bias"];
  if (!key.present() || !value.present()) g.Refuse("a 'key' or a 'value' that is packed");
  const int64_t keys = key.Size(-2);
  if (g.Flag("unidirectional") && keys != kUnknown && query.Size(1) != kUnknown &&
      keys != query.Size(1))
    g.Refuse("attribute 'unidirectional' with more or fewer new keys than queries");
  Expect(g["past_key"].present() == g["past_value"].present(),
         "it needs both or neither of 'past_key' and 'past_value'");
  query.ExpectShape({kUnknown, kUnknown, kUnknown});
  const int64_t count = g.Positive("num_heads");
  const int64_t hidden = query.Size(2);
  const int64_t key_size = HeadSize(hidden, count);
  const int64_t value_size = value.HasRank(4) ? value.Size(3) : HeadSize(value.Size(2), count);

  Names biases(3);
  if (bias.present()) {
    if (hidden == kUnknown) g.Refuse("a 'bias' for a 'query' of unknown width");
    bias.ExpectShape({value_size == kUnknown ? kUnknown : 2 * hidden + count * value_size});
    biases = {g.Slice(bias.value, 0, 0, hidden), g.Slice(bias.value, 0, hidden, 2 * hidden),
              g.Slice(bias.value, 0, 2 * hidden, INT64_MAX)};
  }
  const Heads heads{
      SplitHeads(g, bias.present() ? g.Op("Add", {query.value, biases[0]}) : query.value, count,
                 key_size),
      KeysOrValues(g, key, g["past_key"], key_size, biases[1]),
      KeysOrValues(g, value, g["past_value"], value_size, biases[2])};
  const std::string y = AttendUnderMask(g, heads, g["key_padding_mask"]);
  return {JoinHeads(g, y, HiddenSize(value_size, count)), heads.keys, heads.values};
}

// One position is that of the first token of every item.
std::string PositionsOfTokens(Writer& g, const std::string& by_head) {
  const Operand& given = g["position_ids"];
  if (given.Count() != 1 && !given.HasRank(1)) {
    given.ExpectShape({g["input"].Size(0), g["input"].Size(-2)});
    return given.value;
  }
  const std::string row = g.Op("Add", {g.Scalar(given), g.CountTo(g.SizeOf(by_head, 2))});
  const std::string batch = g.Op("Shape", {by_head}, {{"end", int64_t{1}}});
  return g.Op("Expand", {row, g.Concat({batch, g.Indices({1})}, 0)});
}

Names RotaryEmbedding(Writer& g) {
  for (const char* key : {"is_packed_batching", "scale"}) g.RefuseUnlessDefault(key);
  const Operand& input = g["input"];
  const int64_t pairs = g["cos_cache"].Size(1);
  const bool is_partial = g.Int("rotary_embedding_dim") != 0;
  input.ExpectRank(3, 4);
  if (pairs == kUnknown) g.Refuse("an input 'cos_cache' of unknown width");
  if (is_partial && g.Int("rotary_embedding_dim") != 2 * pairs)
    g.Refuse("a 'rotary_embedding_dim' that is not twice the width of 'cos_cache'");
  if (input.HasRank(4)) {
    input.ExpectShape({kUnknown, kUnknown, kUnknown, is_partial ? kUnknown : 2 * pairs});
    return {Rotate(g, input.value, input.Size(3), PositionsOfTokens(g, input.value),
                   g.Flag("interleaved"))};
  }
  const bool counts_heads = is_partial || g.Int("num_heads") != 0;
  const int64_t count = counts_heads ? g.Positive("num_heads") : kUnknown;
  const int64_t head_size = is_partial ? HeadSize(input.Size(2), count) : 2 * pairs;
  Expect(input.Size(2) == kUnknown || (head_size > 0 && input.Size(2) % head_size == 0 &&
                                       (!counts_heads || input.Size(2) == count * head_size)),
         "input 'input' is ", input.type, ", which does not divide into its heads of ", head_size);
  const std::string by_head = SplitHeads(g, input.value, count, head_size);
  const std::string y =
      Rotate(g, by_head, head_size, PositionsOfTokens(g, by_head), g.Flag("interleaved"));
  return {JoinHeads(g, y, input.Size(2))};
}

constexpr Declaration kAttentionOperators[] = {
    {.op = "Attention",
     .inputs = "input:T weights:T bias:T? mask_index:int32? past:T? attention_bias:T? "
               "past_sequence_length:int32?",
     .outputs = "output present",
     .types = "T=float16,bfloat16,float32",
     .attributes = "do_rotary:int=0 mask_filter_value:float=-10000 num_heads:int "
                   "past_present_share_buffer:int=0 qkv_hidden_sizes:ints? "
                   "rotary_embedding_dim:int=0 scale:float=0 unidirectional:int=0",
     .body = Attention},
    {.op = "MultiHeadAttention",
     .inputs = "query:T key:T? value:T? bias:T? key_padding_mask:int32? attention_bias:T? "
               "past_key:T? past_value:T? past_sequence_length:int32? cache_indirection:int32?",
     .outputs = "output present_key present_value qk",
     .types = "T=float16,bfloat16,float32",
     .attributes =
         "mask_filter_value:float=-10000 num_heads:int scale:float=0 unidirectional:int=0",
     .body = MultiHeadAttention},
    {.op = "RotaryEmbedding",
     .inputs = "input:T position_ids:int64 cos_cache:T sin_cache:T",
     .outputs = "output",
     .types = "T=float16,bfloat16,float32",
     .attributes = "interleaved:int=0 is_packed_batching:int=0 num_heads:int=0 "
                   "rotary_embedding_dim:int=0 scale:float=1",
     .body = RotaryEmbedding},
};

}  // namespace

std::span<const Declaration> AttentionOperators() { return kAttentionOperators; }

}  // namespace assay::contrib
