// Causal attention in which several heads of queries share their keys and values. Each item of the
// batch has a past of its own length, at the front of a cache that may have room for more.
#include <cmath>

#include "assay/contrib/attention_parts.h"
#include "assay/contrib/declaration.h"

namespace assay::contrib {
namespace {

// These are values of int64, which count tokens when the graph runs.
struct TokenCounts {
  explicit TokenCounts(Writer& g);

  // These three are scalars: the new tokens, the room in the past cache and that in the present
  // one.
  std::string fresh;
  std::string past_room;
  std::string present_room;
  // A prompt has all the tokens. It has no past, and its rows may end in padding.
  std::string is_prompt;
  // These two are [batch, 1]: the tokens before the new ones, and those that may be seen.
  std::string past;
  std::string visible;
  // This is [batch, sequence]: the place of each new token in the present cache.
  std::string places;
};

TokenCounts::TokenCounts(Writer& g) {
  const auto next = [&](const std::string& number) { return g.Op("Add", {number, g.Index(1)}); };
  g["seqlens_k"].ExpectCount(g["query"].Size(0));
  const std::string total = g.Cast(g.Scalar(g["total_sequence_length"]), DType::kInt64);
  const std::string last = g.Reshape(g.Cast(g["seqlens_k"].value, DType::kInt64), {kUnknown, 1});
  fresh = g.SizeOf(g["query"].value, 1);
  past_room = g["past_key"].present() ? g.SizeOf(g["past_key"].value, 2) : g.Index(0);
  present_room = g.Op("Max", {total, past_room});
  is_prompt = g.Op("Equal", {fresh, total});
  visible = next(g.Checked(last, total, "check that seqlens_k is below total_sequence_length"));
  past = g.Checked(g.Op("Where", {is_prompt, g.Index(0), g.Op("Sub", {visible, fresh})}),
                   next(past_room), "check that the cache has the past that seqlens_k implies");
  places = g.Op("Add", {past, g.CountTo(fresh)});
}

// Without keys and values, the query has all three.
Heads FreshHeads(Writer& g, int64_t head_size) {
  const Operand& query = g["query"];
  const int64_t count = g.Int("num_heads");
  const int64_t shared = g.Int("kv_num_heads");
  if (!g["key"].present()) {
    const std::string all = SplitHeads(g, query.value, count + 2 * shared, head_size);
    return {g.Slice(all, 1, 0, count), g.Slice(all, 1, count, count + shared),
            g.Slice(all, 1, count + shared, count + 2 * shared)};
  }
  for (const char* port : {"key", "value"})
    g[port].ExpectShape({query.Size(0), query.Size(1), HiddenSize(head_size, shared)});
  return {SplitHeads(g, query.value, count, head_size),
          SplitHeads(g, g["key"].value, shared, head_size),
          SplitHeads(g, g["value"].value, shared, head_size)};
}

// In a prompt, only the first of the given positions counts, and the others follow it.
std::string RotaryPositions(Writer& g, const TokenCounts& counts) {
  const Operand& given = g["position_ids"];
  if (!given.present()) return counts.places;
  given.ExpectShape({g["query"].Size(0), g["query"].Size(1)});
  const std::string first = g.Op("Gather", {g.Reshape(given.value, {kUnknown}), g.Index(0)});
  return g.Op("Where", {counts.is_prompt, g.Op("Add", {first, counts.places}), given.value});
}

std::string WithZerosAtEnd(Writer& g, const std::string& x, int64_t axis) {
  return g.Op("Pad", {x, g.Indices({0, 1}), "", g.Indices({axis})});
}

// Returns each item's past rows, then its new ones, and then zeros.
std::string PresentCache(Writer& g, const Operand& past, const std::string& fresh,
                         const TokenCounts& counts) {
  const std::string rows =
      WithZerosAtEnd(g, past.present() ? g.Concat({past.value, fresh}, 2) : fresh, 2);
  const std::string places = g.CountTo(counts.present_room);
  const std::string among_fresh = g.Op("Min", {g.Op("Sub", {places, counts.past}), counts.fresh});
  const std::string sources = g.Op("Where", {g.Op("Less", {places, counts.past}), places,
                                             g.Op("Add", {counts.past_room, among_fresh})});
  const std::string gathered =
      g.Op("GatherND", {g.Transpose(rows, {0, 2, 1, 3}), g.Unsqueeze(sources, {2})},
           {{"batch_dims", int64_t{1}}});
  return g.Transpose(gathered, {0, 2, 1, 3});
}

// A local window includes the query's own token.
std::string CausalBias(Writer& g, const TokenCounts& counts) {
  const std::string keys = g.CountTo(counts.present_room);
  const std::string own = g.Unsqueeze(counts.places, {1, 3});
  std::string visible = g.Op("And", {g.Op("LessOrEqual", {keys, own}),
                                     g.Op("Less", {keys, g.Unsqueeze(counts.visible, {2, 3})})});
  if (g.Int("local_window_size") != -1) {
    const std::string before = g.Op("Sub", {own, g.Index(g.Positive("local_window_size"))});
    visible = g.Op("And", {visible, g.Op("Greater", {keys, before})});
  }
  std::string bias = BiasUnless(g, visible, -INFINITY);
  const std::string given = GivenBias(g, g["query"].Size(0), g["query"].Size(1));
  if (given.empty()) return bias;
  const std::string missing = g.Op("Sub", {counts.present_room, g.SizeOf(given, 3)});
  const std::string pads = g.Op("Mul", {g.Indices({0, 1}), missing});
  return g.Op("Add", {bias, g.Op("Pad", {given, pads, "", g.Indices({3})})});
}

// A sink takes a share of the softmax and adds nothing, as a further key and value of zeros do. Its
// score is `head_sink`, or 0 for a smooth softmax.
std::string AttendWithSink(Writer& g, const Heads& heads, std::string bias,
                           const TokenCounts& counts) {
  const Operand& sink = g["head_sink"];
  sink.ExpectShape({g.Int("num_heads")});
  bias = WithZerosAtEnd(g, bias, 3);
  if (sink.present()) {
    const std::string places = g.CountTo(g.Op("Add", {counts.present_room, g.Index(1)}));
    const std::string scores = g.Convert(sink.value, sink.type.dtype, DType::kFloat32);
    bias = g.Op("Where",
                {g.Op("Less", {places, counts.present_room}), bias, g.Unsqueeze(scores, {1, 2})});
  }
  return Attend(
      g, {heads.queries, WithZerosAtEnd(g, heads.keys, 2), WithZerosAtEnd(g, heads.values, 2)},
      bias);
}

Names GroupQueryAttention(Writer& g) {
  g.RefuseUnlessDefault("qk_output");
  g.RefuseOutput("output_qk");
  const Operand& query = g["query"];
  const Operand& past_key = g["past_key"];
  const int64_t count = g.Positive("num_heads");
  const int64_t shared = g.Positive("kv_num_heads");
  Expect(count % shared == 0, "its ", count, " heads do not divide into ", shared, " groups");
  Expect(g["key"].present() == g["value"].present(),
         "it needs both or neither of 'key' and 'value'");
  Expect(past_key.present() == g["past_value"].present(),
         "it needs both or neither of 'past_key' and 'past_value'");
  query.ExpectShape({kUnknown, kUnknown, kUnknown});
  const int64_t head_size =
      HeadSize(query.Size(2), g["key"].present() ? count : count + 2 * shared);
  for (const char* port : {"past_key", "past_value"})
    g[port].ExpectShape({query.Size(0), shared, past_key.Size(2), head_size});

  const TokenCounts counts(g);
  Heads heads = FreshHeads(g, head_size);
  if (g.Flag("do_rotary")) {
    const std::string positions = RotaryPositions(g, counts);
    for (std::string* x : {&heads.queries, &heads.keys})
      *x = Rotate(g, *x, head_size, positions, g.Flag("rotary_interleaved"));
  }
  heads.keys = PresentCache(g, past_key, heads.keys, counts);
  heads.values = PresentCache(g, g["past_value"], heads.values, counts);
  const std::string bias = CausalBias(g, counts);
  const std::string y = g["head_sink"].present() || g.Int("smooth_softmax") == 1
                            ? AttendWithSink(g, heads, bias, counts)
                            : Attend(g, heads, bias);
  return {JoinHeads(g, y, HiddenSize(head_size, count)), heads.keys, heads.values};
}

constexpr Declaration kGroupQueryOperators[] = {
    {.op = "GroupQueryAttention",
     .inputs = "query:T key:T? value:T? past_key:T? past_value:T? seqlens_k:int32 "
               "total_sequence_length:int32 cos_cache:T? sin_cache:T? position_ids:int64? "
               "attention_bias:T? head_sink:T?",
     .outputs = "output present_key present_value output_qk",
     .types = "T=float16,bfloat16,float32",
     .attributes = "do_rotary:int=0 kv_num_heads:int local_window_size:int=-1 num_heads:int "
                   "qk_output:int=0 rotary_interleaved:int=0 scale:float=0 smooth_softmax:int=-1 "
                   "softcap:float=0",
     .body = GroupQueryAttention},
};

}  // namespace

std::span<const Declaration> GroupQueryOperators() { return kGroupQueryOperators; }

}  // namespace assay::contrib
