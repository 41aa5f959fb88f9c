// These recipes make a node of each operator. docs/recipes.md explains the language.
#include "assay/faker/graphs/recipe.h"

namespace assay::graphs {

RecipeSource OperatorRecipes() {
  return {__FILE__, __LINE__, R"(
def ones n: fill(n, 1)
def iota n: fill(n, it)
def least a b: if(a < b, a, b)
def axis v: -len(v)..len(v) - 1
def from_either_end list n: each(list, it | it | it - n)
def axes n: from_either_end(shuffled(n)[:(1 | 1..n)], n)
def index n: 0..n - 1 | -n..n - 1
def divisor n: d = 1..least(n, 8); if(n % d, 1 | n, d)
def with list i n: [list[:i % len(list)], n, list[i % len(list) + 1:]]
def either op a b: op(a, b) | op(b, a)
def bound: 0 | 0 | 1 | -1 | 6 | 0.5 | between(-2, 2)
def regrouped v: n = count(v); a = divisor(n); b = divisor(n / a);
  [n] | [a, n / a] | [a, b, n / a / b] | [1, a, b, n / a / b] | [v[0], -1] | [0, -1] | [-1, a]
  | [v[:-1], 1, -1]
def filter v: g = 1 | 1 | divisor(v[1]);
  [g * (1..3 | if(g == 1, size | 8, 1)), v[1] / g,
    each(v[2:], 1 | 1..least(it + 1, 4) | least(it, 3))]
def window v: each(v[2:], 1..least(it + 1, 4) | least(it, 2))
def matrix v: [(narrowed(v[:-2]) | [] | [] | rarely([2, ones(len(v[:-2]))], [])), v[-1], size]
def step: 0.5 | 0.125 | 0.03125 | between(0.01, 0.1) | between(0.01, 0.1)
def origin t: if(t == uint8, 0 | 128 | 0..255, if(t == int8, 0 | 0 | -128..127, 0..3))
def byte: uint8 | int8

attribute keepdims select_last_index noop_with_empty_axes transA transB ceil_mode count_include_pad
  storage_order exclusive reverse upper largest detect_negative detect_positive align_corners
  linear_before_reset periodic interleaved is_causal fmod: 0 | 1 | 1
attribute allowzero exclude_outside antialias: rarely(1, 0)
attribute axis: if(len(x), axis(x), _)
attribute Flatten.axis: -len(x)..len(x)
attribute axes: axes(len(x))
attribute Resize.axes Slice.axes CenterCropPad.axes: _
attribute perm: shuffled(len(x)) | rarely(iota(len(x)), shuffled(len(x)))
attribute start end: -len(x) - 1..len(x) + 1
attribute alpha gamma lambd: 0.1 | 0.5 | 1 | 2 | between(0.01, 3)
attribute Gemm.alpha Gemm.beta LeakyRelu.alpha HardSigmoid.beta Shrink.bias: 0 | 1 | -1 | 0.5 | 2
  | between(-2, 2)
attribute LRN.beta LRN.bias: 0.5 | 0.75 | 1 | 2
attribute epsilon: 1e-6 | 1e-5 | 1e-3 | 0.01 | 0.5
attribute momentum: 0.5 | 0.99
attribute p: 1 | 2 | 3
attribute LpNormalization.p: 1 | 2
attribute approximate: 'tanh' | 'tanh' | 'none'
attribute strides: each(x[2:], 1 | 1..3)
attribute dilations: each(x[2:], 1 | 1 | 2)
attribute pads: each([x[2:], x[2:]], 0 | 1 | 0..2)
attribute Pad.pads: each([x, x], 0 | 0..2)
attribute auto_pad: rarely('NOTSET', _) | _ | ('SAME_UPPER' | 'SAME_LOWER' | 'VALID')
attribute Pad.mode: 'constant' | 'reflect' | 'edge' | 'wrap'
attribute DepthToSpace.mode: 'DCR' | 'CRD'
attribute Resize.mode: 'nearest' | 'linear' | 'linear' | if(len(x) == 4, 'cubic', 'linear')
attribute Resize.coordinate_transformation_mode: 'half_pixel' | 'asymmetric' | 'align_corners'
  | 'pytorch_half_pixel' | 'half_pixel_symmetric'
attribute nearest_mode: 'floor' | 'ceil' | 'round_prefer_floor' | 'round_prefer_ceil'
attribute cubic_coeff_a: -0.5 | -0.75
attribute keep_aspect_ratio_policy: rarely('not_larger' | 'not_smaller', _)
attribute GridSample.mode: 'nearest' | if(opset < 20, 'bilinear' | 'bicubic', 'linear' | 'cubic')
attribute padding_mode: 'zeros' | 'border' | 'reflection'
attribute reduction: 'none' | 'add' | 'mul' | 'max' | 'min'
attribute NegativeLogLikelihoodLoss.reduction SoftmaxCrossEntropyLoss.reduction:
  'none' | 'sum' | 'mean'
attribute ignore_index: 0 | 1 | -1
attribute Unique.sorted: 0 | 1
attribute EyeLike.k: -3..3
attribute RNN.clip GRU.clip: rarely(0.5 | 2, _)
attribute Attention.scale softcap: 0.5 | 2
attribute left_window_size right_window_size: -1 | 0..3

# Element by element.
op Abs Neg Sign Floor Ceil Round Relu Sigmoid Tanh Erf Softsign Softplus Atan Asinh Sin Cos Elu Selu
  Celu LeakyRelu ThresholdedRelu HardSigmoid HardSwish Mish Gelu Swish Shrink Identity
  Not BitwiseNot
  IsNaN IsInf: $(x)
op Exp Sinh Cosh Tan small: $(x)
op Log positive: $(x)
op Sqrt nonnegative: $(x)
op Reciprocal nonzero: $(x)
op Asin Acos Atanh unit: $(x)
op Acosh above_one: $(x)
op Add Sub Mul: either($, x, mate(x))
op And Or Xor BitwiseAnd BitwiseOr BitwiseXor Equal Less LessOrEqual Greater GreaterOrEqual:
  either($, x, mate(x))
op Max Min Sum Mean: either($, x, mate(x)) | rarely($(x), $(mate(x), x, any(narrowed(x))))
op Div: $(x, mate(x, nonzero))
op Mod: $(x, mate(x, nonzero), fmod=if(floats(x), 1, ?0 | 1))
op Pow: t = rarely(float32 | int32 | int64, type(x));
  $(x, as(t, 2 | 3 | (0 | 1 | -1 | -2 | 0.5 | -0.5 | 4) | fill(narrowed(x), 0..3) | mate(x, small)))
op BitShift: $(x, fill(narrowed(x), 0..7) | 0..(15 | 31 | 63), direction='LEFT' | 'RIGHT')
op PRelu: $(x, any(narrowed(x)))
op Clip: low = bound(); $(x, min=low | low | _, max=low + (1 | 2 | 6 | rarely(-1, 0.5)) | _)
op Where: $(mate(x), x, any(narrowed(x))) | $(any(narrowed(x)), mate(x), x)
op Cast: $(x, to=dtype)
op CastLike: $(x, as(dtype, any([1..2])))
op Dropout: $(x, ratio=?0 | 0.5, training_mode=rarely(0 | 1, _), outputs=1 | 1 | 2)

# Reductions, and what else works along an axis.
op ReduceSum ReduceMean ReduceMax ReduceMin ReduceProd ReduceL1 ReduceL2 ReduceSumSquare
  ReduceLogSumExp:
  $(x, axes=if(len(x), rarely(_ | [], axes(len(x))), _))
op ReduceLogSum 1-5 positive: $(x, axes=?axes(len(x)))
op ArgMax ArgMin 1-5: $(x)
op Softmax LogSoftmax Hardmax LpNormalization 1-5: $(x, axis=if(len(x) < 2, 0 | -1, ?axis(x)))
op CumSum CumProd 1-5: $(x, axis(x))
op TopK 1-5:
  a = axis(x); k = 1 | 1..x[a] | x[a]; $(x, if(opset < 10, _, [k]), k=k, axis=a, outputs=2)
op NonZero 1-4: $(x)
op Unique 1-3: $(x, axis=rarely(axis(x), _), outputs=1..4)

# Shapes and movement.
op Shape Size Flatten Transpose: $(x)
op Reshape: $(x, if(count(x), regrouped(x), [1, x]) | rarely([x], regrouped(x)))
op Squeeze 1-5: ones = each(iota(len(x)), if(x[it] == 1, it | it - len(x), []));
  $(x, axes=ones[:1..len(ones)] | rarely(_, ones))
op Unsqueeze 0-4: n = len(x) + (1 | 1..2); $(x, axes=from_either_end(shuffled(n)[:n - len(x)], n))
op Expand: $(x, [rarely(1..2, []), each(x, if(it == 1, 1..4, it | 1))][(0 | 0 | 1):])
op Tile 1-4: $(x, each(x, 1 | 1 | 2 | rarely(0, 3)))
op Concat 1-5: a = axis(x); y = any(with(x, a, x[a] | rarely(0, size)));
  $(x, y, axis=a) | $(y, x, x | any(x), axis=a) | rarely($(x, axis=a), $(y, x, axis=a))
op Split 1-5: a = axis(x); n = 1..least(x[a], 4); k = 1..x[a] - 1 | 0..x[a];
  $(x, axis=a, split=[k, x[a] - k], outputs=2)
  | (need(if(opset < 18, x[a] % n == 0, (x[a] + n - 1) / n * (n - 1) < x[a]));
     $(x, axis=a, num_outputs=n, outputs=n))
op Slice 1-5:
  a = axes(len(x)); s = each(a, if(opset < 10, 1, 1 | 1 | 2 | -1 | (3 | -2))); i = iota(len(a));
  $(x, starts=each(i, (n = x[a[it]];
    rarely(-n - 2..n + 2, if(0 < s[it], 0..n / 2 | -n, -1 | n / 2..n)))),
    ends=each(i, (n = x[a[it]];
      rarely(-n - 2..n + 2, if(0 < s[it], n / 2 + 1..n + 1 | 1e19, 0 | -n - 1 | -1e19)))),
    axes=a, steps=if(count(s == 1), ?s, s))
op Pad 1-5: a = if(opset < 18, _, ?axes(len(x))); n = if(len(a), len(a), len(x)); fill = ?bound();
  $(x, pads=fill(2 * n, 0 | 0 | 1 | 2 | rarely(-1 | 3..5, 0)), constant_value=fill,
    value=fill, axes=a)
op CenterCropPad 1-4: a = axes(len(x)); $(x, each(x[a], 1..it + 3), axes=a)
op Trilu 2-4: $(x, ?-3..3)
op DepthToSpace 4: b = 2 | 2 | 3;
  $(if(x[1] % (b * b), as(type(x), any([x[0], b * b * (1..2), x[2:]])), x), blocksize=b)
op SpaceToDepth 4: b = 2 | 2 | 3;
  $(if(count(x[2:] % b == 0), x, as(type(x), any([x[:2], (x[2:] + b - 1) / b * b]))), blocksize=b)
op ReverseSequence 2-4: b = 0 | 1; $(x, fill(x[b], 1..x[1 - b]), batch_axis=b, time_axis=1 - b)
op Compress 1-4:
  a = axis(x); $(x, fill(1..x[a], 0 | 1 | 1), axis=a) | $(x, fill(1..count(x), 0 | 1), axis=_)
op EyeLike 2: $(x, dtype=?main_type)
op ConstantOfShape: $(fill(0..3, size), value=?as(main_type, [bound()]))
op Range: a = -4..4; d = 1 | 2 | -1 | 0.5 | -3; $(as(main_type, a), a + d * size + (0 | 1), d)
op OneHot: n = size; t = int64 | int64 | int32;
  $(as(t, fill([size, ?1..3], index(n))), as(if(t == int32, float32, t), n | [n]),
    as(main_type, [0, 1] | [-1, 3]))
op HannWindow HammingWindow BlackmanWindow:
  $(size + 1, output_datatype=?(t = main_type; need((t == float32) + (t == float64)); t))

# Indexing.
op Gather 1-4: a = axis(x); $(x, fill([] | [size] | [1] | [2, 1..3], index(x[a])), axis=a)
op GatherElements 1-4:
  a = axis(x); $(x, fill(with(each(x, it | 1..it), a, size), index(x[a])), axis=a)
op GatherND 1-4: b = if(opset < 12, 0, 0 | 0..len(x) - 1); k = 1..len(x) - b;
  $(x, fill([x[:b], ?1..3, ?2, k], index(x[b + it % k])), batch_dims=b)
op ScatterElements Scatter 1-4: a = axis(x) % len(x); s = with(each(x, it | 1..it), a, 1..x[a]);
  order = from_either_end(shuffled(x[a]), x[a]); inner = count(s[a + 1:]); repeats = 0 | 0 | 1;
  $(x, fill(s, if(repeats, index(x[a]), order[(it / inner % s[a] + it % inner) % x[a]])), any(s),
    axis=a | a - len(x))
op ScatterND 1-4: k = 1..len(x); rows = count(x[:k]); n = 1..least(rows, 6);
  picks = shuffled(rows) | shuffled(rows) | fill(n, 0..rows - 1);
  $(x, fill([n, k], picks[it / k] / count(x[it % k + 1:k]) % x[it % k] - (0 | 0 | x[it % k])),
    any([n, x[k:]]))

# Products.
op MatMul 1-4: $(x, any(rarely([x[-1]], matrix(x)))) | $(x, any(matrix(x)))
  | $(any([narrowed(x[:-2]), size, x[-least(len(x), 2)]]), x)
op Gemm 2: a = 0 | 0 | 1; b = 0 | 1; n = size;
  $(x, any(if(b, [n, x[1 - a]], [x[1 - a], n])), any(narrowed([x[a], n])) | any([n])
    | _, transA=a, transB=b)
op Einsum 1-3: n = size; if(len(x) == 1,
    $(x, any(x), equation='i,i' | 'i,i->i') | $(x, any([n]), equation='i,j->ij' | 'j,i'),
  if(len(x) == 2,
    $(x, equation='ij->ji' | 'ij->j' | 'ij->' | 'ba')
    | $(x, any([x[1], n]), equation='ij,jk->ik' | 'ij,jk' | 'ij,jk->ki')
    | $(x, any(x), equation='ij,ij->i' | 'ij,kj->ik' | '...j,...j->...')
    | $(x, any([x[1], n]), any([n, 2]), equation='ij,jk,kl->il')
    | if(x[0] == x[1], $(x, equation='ii->i' | 'ii'), $(x, any([x[1]]), equation='ij,j->i')),
    $(x, equation='ijk->kij' | '...k->...' | 'ijk->j')
    | $(x, any([x[0], x[2], n]), equation='bij,bjk->bik' | '...ij,...jk->...ik' | 'bij,bjk->ki')))
op Det 2-3: n = 1..4; $(if(x[-1] == x[-2], (need(x[-1] < 5); x), as(type(x), any([x[:-2], n, n]))))

# Windows and images.
op Conv 3-5: w = filter(x); $(x, const(w), ?const([w[0]]), group=x[1] / w[1], kernel_shape=?w[2:])
op ConvTranspose 3-5:
  g = 1 | 1 | divisor(x[1]); m = 1..3; k = each(x[2:], 1..3); s = each(k, 1 | 2 | 1..3);
  w = const([x[1], m, k]); b = ?const([m * g]);
  rarely($(x, w, b, group=g, strides=s, pads=_, dilations=_,
    output_shape=each((x[2:] - 1) * s + k, it - (0..1))),
    $(x, w, b, group=g, strides=s, kernel_shape=?k, output_padding=?each(s, 0..it - 1)))
op MaxPool 3-5:
  k = window(x); $(x, kernel_shape=k, pads=?each([k, k], 0..it - 1), outputs=rarely(2, 1))
op AveragePool LpPool 3-5: k = window(x); $(x, kernel_shape=k, pads=?each([k, k], 0..it - 1))
op GlobalAveragePool GlobalMaxPool GlobalLpPool 3-5: $(x)
op Resize 2-5:
  keep = if(len(x) == 2, 0, 2); need(keep < len(x)); rest = x[keep:]; none = if(opset < 13, [], _);
  scales = each(rest, 2 | 2 | 0.5 | 1 | (3 | 1.5 | 0.75 | 2.5 | 0.25));
  sizes = each(rest, 1..2 * it + 1 | 2 * it);
  if(opset < 11, $(x, [ones(keep), each(rest, 1..3)]),
    $(x, none, [ones(keep), scales])
    | $(x, none, none, [x[:keep], sizes], keep_aspect_ratio_policy=_)
    | if(opset < 18, $(x, none, [ones(keep), scales]),
      (a = iota(len(x))[keep:]; $(x, _, scales, axes=a) | $(x, _, _, sizes, axes=a))))
op Resize 4:
  $(x, as(float32, [0, 0, fill(2, between(-0.3, 0.4)), 1, 1, fill(2, between(0.6, 1.3))]),
  if(opset < 13, [], _), [x[:2], 2..6, 2..6], mode='linear',
  coordinate_transformation_mode='tf_crop_and_resize',
  extrapolation_value=?bound(), antialias=_, exclude_outside=_)
op Upsample 4: $(x, scales=[1, 1, 1..3, 1..3])
op GridSample 4: $(x, fill([x[0], 1..4, 1..4, 2], between(-1.3, 1.3)))
op AffineGrid: n = 1..2; d = 2 | 2 | 3;
  $(as(main_type, any([n, d, d + 1])), [n, 1, fill(d - 1, 2..5), size + 1])
op RoiAlign 4:
  n = 1..3; $(x, fill([n, 4], between(0, 0.45 * x[3 - it % 2]) + it % 4 / 2 * x[3 - it % 2] * 0.5),
  fill(n, 0..x[0] - 1), output_height=1..3, output_width=1..3, sampling_ratio=1..2)
op Col2Im: k = [1..3, 1..3]; image = k + [0..3, 0..3];
  $(as(main_type, any([1..2, count(k) * (1..2), count(image - k + 1)])), image, k, strides=_,
    dilations=_, pads=_)

# Normalisations and losses.
op BatchNormalization 2-5: c = [x[1]]; trains = rarely(13 < opset, 0);
  $(x, const(c), const(c), const(c), const(c, positive), training_mode=if(trains, 1, _),
    outputs=1 + 2 * trains)
op InstanceNormalization 3-5: $(x, const([x[1]]), const([x[1]]))
op GroupNormalization 3-5: $(x, const([x[1]]), const([x[1]]), num_groups=divisor(x[1]))
op LayerNormalization 1-4:
  a = -1 | axis(x); $(x, const(x[a:]), ?const(x[a:]), axis=a, outputs=rarely(3, 1))
op RMSNormalization 1-4: a = -1 | axis(x); $(x, const(x[a:]), axis=a)
op MeanVarianceNormalization 2-4:
  a = shuffled(len(x))[:1..len(x)]; need(2 < count(x[a])); $(x, axes=a)
op LRN 4: $(x, size=1 | 3 | 3 | 5)
op NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss 2-4:
  $(x, fill([x[0], x[2:]], 0..x[1] - 1), ?const([x[1]], positive))

# Quantisation.
def quantisation t: $(x, step(), ?as(t, origin(t)), axis=_)
  | (a = axis(x); b = if(opset < 21, 0, 0 | 0 | 2..4);
    s = if(b, with(x, a, (x[a] + b - 1) / b), [x[a]]);
     $(x, fill(s, step()), ?as(t, fill(s, origin(t))), axis=a, block_size=if(b, b, _)))
op QuantizeLinear: quantisation(rarely(int16 | uint16, byte()))
op DequantizeLinear: quantisation(type(x))
op DynamicQuantizeLinear: $(x, outputs=3)
op MatMulInteger 2-3:
  t = type(x) | byte(); $(x, as(t, const(matrix(x))), ?origin(type(x)), ?origin(t))
op ConvInteger 3-4: w = filter(x); t = type(x);
  $(x, as(t, const(w)), ?origin(t), ?origin(t), group=x[1] / w[1])
op QLinearMatMul 2-3: t = type(x);
  $(x, step(), origin(t), as(t, const(matrix(x))), step(), origin(t), step() * 16, as(t, origin(t)))
op QLinearConv 3-4: w = filter(x); t = type(x); channels = [] | [w[0]]; z = origin(t);
  $(x, step(), origin(t), as(t, const(w)), fill(channels, step()), fill(channels, z),
    step() * 16, as(t, origin(t)), ?fill(w[0], -500..500), group=x[1] / w[1])

# Sequence models and signals.
def recurrent gates results:
  l = rarely(13 < opset, 0); need(x[l] < 20); d = 1 | 1 | 2; h = 1..4 | size;
  state = if(l, [x[0], d, h], [d, x[1], h]);
  $(x, const([d, gates * h, x[2]], unit), const([d, gates * h, h], unit),
    ?const([d, 2 * gates * h]),
    rarely(fill(x[1 - l], 1..x[l]), _), ?any(state), initial_c=?any(state),
    if(gates == 4, ?const([d, 3 * h]), _),
    hidden_size=h, direction=if(d == 2, 'bidirectional', ?'forward' | 'reverse'),
    outputs=1..results,
    layout=if(l, 1, _), activations=if(d == 2, _, ?if(gates == 1, 'Relu' | 'Sigmoid',
      if(gates == 3, 'Sigmoid Softsign', 'Sigmoid Softsign Tanh'))))
op RNN 3 small: recurrent(1, 2)
op GRU 3 small: recurrent(3, 2)
op LSTM 3 small: recurrent(4, 3)
op Attention 4 small: heads = x[1] | divisor(x[1]); n = x[2] | size;
  $(x, any([x[0], heads, n, x[3]], small), any([x[0], heads, n, x[3] | size]),
    ?any([x[2], n], small))
op Attention 3 small: heads = divisor(x[2]); keys = [x[0], size, x[2]];
  $(x, any(keys, small), any(keys), q_num_heads=heads, kv_num_heads=heads)
op RotaryEmbedding 4: need(x[3] % 2 == 0); half = x[3] / 2;
  $(x, const([5, half], unit), const([5, half], unit), fill([x[0], x[2]], 0..4))
  | $(x, const([x[0], x[2], half], unit), const([x[0], x[2], half], unit))
op DFT:
  c = 1 | 2; $(as(main_type, any([1..2, size, c])), axis=1, inverse=if(c == 2, ?1, _),
    onesided=if(c == 1, ?1, _))

# Control flow.
def branch v: (Neg | Relu | Tanh | Abs | Identity)(v) | (Add | Mul | Sub)(v, any(narrowed(v)))
  | Relu(Add(v, const(narrowed(v))))
op If: x; $(any([] | [1]), then_branch=body(branch(x)), else_branch=body(branch(x)))
op Loop 0-3:
  x; $(1..3, 1, x, body=body(i=as(int64, 0), go=as(bool, 1), v=x, Identity(go), branch(v)))
  | $(1..3, 1, x, body=body(i=as(int64, 0), go=as(bool, 1), v=x, Identity(go), branch(v), Neg(v)),
    outputs=2)
op Scan 1-3: need((8 < opset) * (x[0] < 20)); row = as(type(x), const(x[1:]));
  $(row, x, body=body(sum=row, v=row, Add(sum, v), branch(sum)), num_scan_inputs=1, outputs=2,
    scan_input_directions=?[0 | 1])
)"};
}

}  // namespace assay::graphs
