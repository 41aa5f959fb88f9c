// These recipes make a node of each operator that ONNX Runtime adds to ONNX's. They keep away from
// its known faults, which docs/contrib-operators.md lists.
#include "assay/faker/graphs/recipe.h"

namespace assay::graphs {

RecipeSource ContribRecipes() {
  return {__FILE__, __LINE__, R"(
def parts n each_part: (n + each_part - 1) / each_part
def shaped v dims: if(count(v == dims), v, as(type(v), any(dims)))
def table v dims: fixed(as(type(v), const(dims)))
def bytes dims: as(uint8, fill(dims, 0..255))

attribute channels_last unidirectional rotary_interleaved smooth_softmax: 0 | 1 | 1
attribute mask_filter_value: -10000 | -100 | -2
attribute local_window_size: -1 | 1..6
attribute accuracy_level: 0..4

# Activations, and products that are fused with one.
def no_float64 v: need(1 - (type(v) == float64))
op com.microsoft.Gelu: need(8 < opset); $(x)
op com.microsoft.BiasGelu 1-4: need(8 < opset); $(x, const([x[-1]]))
op com.microsoft.QuickGelu: no_float64(x); $(x)
op com.microsoft.FastGelu 1-4: no_float64(x); $(x, ?const([x[-1]]))
def fused_conv name numbers: w = filter(x); b = ?const([w[0]]);
  $(x, const(w), b, group=x[1] / w[1], activation=name, activation_params=numbers)
  | $(x, const([w[0], x[1], ones(len(x) - 2)]), b, any([x[0], w[0], x[2:]]), strides=_, pads=_,
    activation=name, activation_params=numbers)
op com.microsoft.FusedConv 3-5: fused_conv('Relu' | 'Tanh' | 'Sigmoid' | _, _)
  | fused_conv('LeakyRelu', [0.1 | 2]) | fused_conv('Clip', [0 | -1, 6 | 0.5])
  | fused_conv('HardSigmoid', [0.2 | 1, 0.5 | 0.1])
def fused_gemm name alpha beta gamma: a = 0 | 1; b = 0 | 1; n = size;
  $(x, any(if(b, [n, x[1 - a]], [x[1 - a], n])), ?any(narrowed([x[a], n])), transA=a, transB=b,
    beta=?0.5 | 2, activation=name, activation_alpha=alpha, activation_beta=beta,
    activation_gamma=gamma)
op com.microsoft.FusedGemm 2:
  fused_gemm('Relu' | 'Tanh' | 'Sigmoid' | 'Softplus' | 'Softsign', _, _, _)
  | fused_gemm('LeakyRelu' | 'Elu' | 'ThresholdedRelu', 0.1 | 2, _, _)
  | fused_gemm('HardSigmoid', 0.2 | 1, 0.5 | 0.1, _) | fused_gemm('Selu', 1.5, _, 0.5 | 2)
op com.microsoft.FusedMatMul 2-4: a = 0 | 1; b = 0 | 1; n = size;
  moves_a = if(2 < len(x), 0 | 1, 0); moves_b = if(2 < len(x), 0 | 1, 0);
  batch = if(moves_a, x[1:-1], x[:-2]); k = [x[if(moves_a, 0, -2)], x[-1]][1 - a];
  w = if(b, [n, k], [k, n]);
  $(x, any(if(moves_b, [w[0], batch, w[1]], [if(moves_a, batch, ?batch), w])), transA=a, transB=b,
    transBatchA=moves_a, transBatchB=moves_b)

# Normalisations.
op SimplifiedLayerNormalization 1-4:
  a = -1 | axis(x); $(x, const(x[a:]), axis=a, outputs=rarely(2, 1))
def skip v: any(v) | any(v) | any(v[-2:]) | any([ones(len(v) - 2), v[-2:]])
op com.microsoft.SkipLayerNormalization 2-3: h = [x[-1]];
  $(x, skip(x), const(h), ?const(h), ?const(h), outputs=1 | [1, 0, 0, 1])
op com.microsoft.SkipSimplifiedLayerNormalization 2-3: h = [x[-1]];
  $(x, skip(x), const(h), ?const(h), outputs=1 | [1, 0, 0, 1])
op com.microsoft.EmbedLayerNormalization 2: s = [1..3, 1..6]; h = x[1]; segments = 0 | 1;
  kept = fill(s[0], 1..s[1]); n = 1..3;
  $(fill(s, 0..x[0] - 1), if(segments, fill(s, 0..1), _), table(x, x), table(x, [8, h]),
    if(segments, table(x, [2, h]), _), table(x, [h]), table(x, [h]),
    ?fill(s, it % s[1] < kept[it / s[1]]), ?fill(s | [1, s[1]], 0..7),
    mask_index_type=if(n == 1, 0, ?1), outputs=n)

# Attention.
def key_mask b s t: fill(b, 1..t) | fill([b, t], 0 | 1 | 1) | fill([b, s, t], 0 | 1 | 1)
def score_scale: ?0 | 0.5 | 0.1
def score_bias b heads s t: any([b | 1, heads | 1, s, t], small)
op com.microsoft.Attention 3 small: need(x[1] < 40); b = x[0]; s = x[1];
  heads = 1..4; d = 1..9; e = d | d | 1..9; sizes = heads * [d, d, e]; n = heads * (2 * d + e);
  p = if(d == e, 0 | 1..5, 0); t = p + s;
  $(x, const([x[2], n], unit), const([n], unit),
    ?key_mask(b, s, t) | [fill(b, t / 2 + 1..t), fill(b, 0..t / 2)],
    if(p, any([2, b, heads, p, d], small), _), if(p, _, ?score_bias(b, heads, s, t)),
    num_heads=heads, qkv_hidden_sizes=if(d == e, ?sizes, sizes),
    outputs=if(p, 2, if(d == e, 1..2, 1)))
op com.microsoft.MultiHeadAttention 3 small: need(x[1] < 40); b = x[0]; s = x[1];
  heads = divisor(x[2]); d = x[2] / heads; n = s | 1..9; p = 0 | 1..5;
  e = if(p, d, d | 1..9); causal = if(n == s, ?0 | 1, _);
  rarely(
    $(x, any([b, heads, n, d], small), any([b, heads, n, d]), ?const([3 * x[2]], unit),
      ?key_mask(b, s, n), num_heads=heads, unidirectional=causal),
    $(x, any([b, n, x[2]], small), any([b, n, heads * e]), ?const([heads * (2 * d + e)], unit),
      ?key_mask(b, s, p + n), ?score_bias(b, heads, s, p + n),
      if(p, any([b, heads, p, d], small), _),
      if(p, any([b, heads, p, e]), _), num_heads=heads, unidirectional=causal,
      scale=score_scale(), outputs=if(p, 3, 1 | 3)))
op com.microsoft.GroupQueryAttention 3 small:
  groups = 1..2; heads = groups * (1..3); turns = 0 | 1; d = if(turns, 16 | 32, 8 | 16 | 24);
  s = 1 | least(x[1], 6); p = 0 | 1..6 | 1..6; b = if((1 < s) * p, 1, least(x[0], 3)); t = p + s;
  packed = 0 | 0 | 1; fresh = if(packed, _, any([b, s, groups * d], small));
  past = if(p, any([b, groups, p | t | t + 2, d], small), ?any([b, groups, 0 | t | t + 2, d]));
  angles = if(turns, fixed(const([t + 4, d / 2 | 8], unit)), _);
  $(shaped(x, [b, s, (heads + packed * 2 * groups) * d]), fresh, fresh, past, past,
    fill(b, t - 1 - (0 | 0..p)), t | [t], angles, angles, if(turns, ?fill([b, s], 0..4), _),
    ?score_bias(b, heads, s, t), rarely(any([heads], small), _),
    num_heads=heads, kv_num_heads=groups, do_rotary=turns, scale=score_scale(), outputs=3)
op com.microsoft.RotaryEmbedding 3-4: need(x[-2] < 40); s = x[-2];
  heads = if(len(x) == 4, x[1], divisor(x[2])); d = if(len(x) == 4, x[3], x[2] / heads);
  pairs = d / 2 | 1..d / 2; whole = 2 * pairs == d; angles = fixed(const([s + 4, pairs], unit));
  $(x, [0..4] | fill([x[0], s], 0..s + 3), angles, angles, num_heads=if(whole, ?heads, heads),
    rotary_embedding_dim=if(whole, _, 2 * pairs))

# Weights in blocks.
op com.microsoft.MatMulNBits 1-3: bits = 4 | 4 | 8 | 2; block = 16 | 32 | 32 | 64 | 128 | 256;
  k = x[-1] | block * (1..3); n = 1..20 | 16 | 32;
  blocks = parts(k, block); regroups = rarely(1, 0);
  packed = bytes([n, parts(blocks * bits, 8)] | [n * parts(blocks * bits, 8)]);
  real = as(type(x), fill([n, blocks], 0..3 | between(0, 3)));
  $(shaped(x, [x[:-1], k]), bytes([n, blocks, block * bits / 8]),
    fixed(fill([n, blocks] | [n * blocks], step())), ?fixed(if(regroups, real, packed | real)),
    if(regroups, fill(k, 0..blocks - 1), _), ?table(x, [n]), K=k, N=n, bits=bits, block_size=block)
def picks n: fill([] | [1..6] | [2, 1..3], index(n))
op com.microsoft.GatherBlockQuantized 2-3: need(count(x) < 200); block = 16 | 32;
  (t = int4 | uint4; low = if(t == int4, -8, 0); a = axis(x); g = axis(x);
    $(fixed(as(t, fill(with(x, a, x[a] * block - (0 | 0..15)), low..low + 15))), picks(x[g]),
      table(x, x), ?fixed(as(t, fill(x, low..low + 15))), gather_axis=g, quantize_axis=a,
      block_size=block))
  | (bits = 4 | 8;
    $(fixed(bytes([x[:-1], (x[-1] * block - (0 | 8)) * bits / 8])), picks(x[0]), table(x, x),
      if(x[-1] * bits % 8, _, ?fixed(bytes([x[:-1], x[-1] * bits / 8]))),
      quantize_axis=-1 | len(x) - 1, bits=bits, block_size=block))

# Numbers of 8 bits. Signed weights for unsigned data have 7, so that no pair of products saturates.
def zero v: as(type(v), origin(type(v)))
def weights t unsigned dims: as(t, if((t == int8) * unsigned, fill(dims, -64..63), const(dims)))
def by_column n: step() | fill(n, step())
op com.microsoft.QLinearAdd com.microsoft.QLinearMul:
  $(x, step(), zero(x), mate(x), step(), zero(x), step() * (1 | 4), ?zero(x))
op com.microsoft.QLinearLeakyRelu: $(x, step(), ?zero(x), step(), zero(x))
op com.microsoft.QLinearSigmoid: $(x, step(), ?zero(x), 0.00390625 | step(), zero(x))
op com.microsoft.QLinearSoftmax 1-4: a = axis(x); z = if(type(x) == int8, -128, 0);
  $(x, step(), ?zero(x), 0.0078125, z, axis=a, opset=11 | 13)
  | (need(1 < x[a]); $(x, between(0.005, 0.02), ?zero(x), 0.00390625, z, axis=a, opset=11 | 13))
op com.microsoft.QLinearWhere: s = fixed(step()); z = fixed(zero(x));
  $(mate(x), x, s, z, any(narrowed(x)), s | fixed(step()), z | fixed(zero(x)), s | fixed(step()),
    z | fixed(zero(x)))
op com.microsoft.QLinearConcat 1-4: a = axis(x); s = as(float32, step()); z = zero(x);
  $(s, z, x, s | as(float32, step()), z | zero(x), as(type(x), any(with(x, a, size))),
    s | as(float32, step()), z | zero(x), axis=a)
op com.microsoft.QLinearAveragePool 3-5: last = 0 | 1; k = window(if(last, [1, x[:-1]], x));
  ceils = 0 | 1;
  $(x, step(), zero(x), step(), ?zero(x), kernel_shape=k, pads=?each([k, k], 0..it - 1),
    ceil_mode=ceils, count_include_pad=if(ceils, _, ?1), channels_last=last)
op com.microsoft.QLinearGlobalAveragePool 3-5: $(x, step(), zero(x), step(), zero(x))
op com.microsoft.QLinearConv 3-4: last = 0 | 1; v = if(last, [x[0], x[-1], x[1:-1]], x);
  w = filter(v); t = type(x) | int8;
  $(x, step(), zero(x), weights(t, type(x) == uint8, w), by_column(w[0]), origin(t), step() * 16,
    zero(x), ?fill(w[0], -500..500), group=v[1] / w[1], channels_last=last)
def scaled_along_axis t: $(x, step(), ?as(t, origin(t)), axis=_)
  | (a = axis(x); $(x, fill(x[a], step()), ?as(t, fill(x[a], origin(t))), axis=a))
op com.microsoft.QuantizeLinear: scaled_along_axis(byte() | int16 | uint16)
op com.microsoft.DequantizeLinear: scaled_along_axis(type(x))
op com.microsoft.MatMulIntegerToFloat 2-3: n = size; t = type(x) | int8; s = by_column(n);
  $(x, weights(t, type(x) == uint8, [x[-1], n]), step(), s, ?zero(x), ?fill(1 | n, origin(t)),
    ?const([n]))
op com.microsoft.DynamicQuantizeMatMul 2-3: n = size; t = byte();
  $(x, weights(t, 1, [x[-1], n]), by_column(n), ?fill(1 | n, origin(t)), ?const([n]))
op com.microsoft.QGemm 2: a = 0 | 1; b = 0 | 1; n = size; t = type(x) | int8; columns = [] | [n];
  quantised = 0 | 1;
  $(x, step(), zero(x), weights(t, type(x) == uint8, if(b, [n, x[1 - a]], [x[1 - a], n])),
    fill(columns, step()), fill(columns, origin(t)), ?fill(narrowed([x[a], n]), -500..500),
    if(quantised, step() * 16, _), if(quantised, zero(x), _), transA=a, transB=b)
)"};
}

}  // namespace assay::graphs
