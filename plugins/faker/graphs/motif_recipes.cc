// These recipes make the groups of nodes that compilers fuse or simplify. docs/recipes.md explains
// the language.
#include "assay/faker/graphs/recipe.h"

namespace assay::graphs {

RecipeSource MotifRecipes() {
  return {__FILE__, __LINE__, R"(
# For mutations: the value again, the value at a higher rank, and a further consumer.
def same v:
  Identity(v) | Identity(v) | Cast(v, to=type(v)) | Reshape(v, [v]) | Mul(v, 1) | Add(v, 0)
  | Transpose(v, perm=iota(len(v))) | Dropout(v) | Expand(v, [v]) | Concat(v, axis=0)
def widen v: Unsqueeze(v, axes=[0]) | Expand(v, [2, ones(len(v))])
def reader v: (Neg | Abs | Identity | Shape | Relu)(v) | Add(v, v)

def clip v: low = bound(); Clip(v, min=low | low | _, max=low + (1 | 6) | 6 | _)
def activation v: Relu(v) | Relu(v) | clip(v) | (Sigmoid | Tanh | LeakyRelu | HardSigmoid)(v, *)
  | (Elu | Selu | Softplus | Softsign | ThresholdedRelu | HardSwish)(v, *)
def conv v: w = filter(v); Conv(v, const(w), ?const([w[0]]), group=v[1] / w[1], *)
def pool v:
  k = window(v); (MaxPool | AveragePool)(v, kernel_shape=k, pads=?each([k, k], 0..it - 1), *)
def per_channel v:
  const([?1, v[1], ones(len(v) - 2)] | [v[1], ones(len(v) - 2)] | rarely(narrowed(v), []))
def batch_norm v:
  c = [v[1]]; BatchNormalization(v, const(c), const(c), const(c), const(c, positive), *)
def dense v: MatMul(v, const([v[-1], size]))
def biased v: either(Add, v, const([v[-1]]))
def scaled v: c = 0.5 | 2 | 0.125 | between(0.1, 3); either(Mul, v, c) | Div(v, c)
def gemm v: a = 0 | 0 | 1; b = 0 | 1; n = size;
  Gemm(v, const(if(b, [n, v[1 - a]], [v[1 - a], n])), ?const([n] | narrowed([v[a], n])),
    transA=a, transB=b, *)
def swapped v: n = len(v); Transpose(v, perm=[iota(n - 2), n - 1, n - 2])
def permuted v: Transpose(v, perm=shuffled(len(v)))
def mean v a: ReduceMean(v, axes=a)
def squared v: Pow(v, 2) | Pow(v, 2) | Mul(v, v)
def last_axes v: [-1] | [-1] | [len(v) - 1] | [-2, -1] | rarely([axis(v)], [-1])
def requantised v t s z: DequantizeLinear(QuantizeLinear(v, s, as(t, z)), s, as(t, z))
def qdq v t: requantised(v, t, step(), origin(t))
def stored shape t s: DequantizeLinear(as(t, const(shape)), s, as(t, 0 | origin(t)))
def bias_at n s: DequantizeLinear(as(int32, fill(n, -300..300)), s, ?as(int32, 0))
def halved v u: Mul(Mul(v, 0.5), u) | Mul(Mul(v, u), 0.5) | Mul(v, Mul(u, 0.5))
def extent v i: Unsqueeze(Gather(Shape(v), i), axes=[0])

# Convolutions.
motif pad_window 3-4: n = len(x) - 2; fill = rarely(bound(), ?0);
  p = Pad(x, pads=[0, 0, fill(n, 0..2), 0, 0, fill(n, 0..2)], constant_value=fill, value=fill,
    mode=rarely('reflect' | 'edge', _));
  p = rarely(Cast(p, to=type(p)), p); conv(p) | pool(p) | pool(p)
motif conv_fold 3-4: y = conv(x); y = batch_norm(y) | either(Add | Mul, y, per_channel(y));
  y | activation(y) | either(Add | Mul, y, per_channel(y))
motif conv_activation 3-5: y = activation(conv(x)); y | pool(y) | conv(y)
motif conv_residual 4: k = 1 | 3;
  y = Conv(x, const([x[1], x[1], k, k]), ?const([x[1]]), pads=fill(4, k / 2));
  activation(either(Add | Add | Sum, y, x | any(y) | mate(y)))
motif conv_blocked 4: y = Conv(x, const([8 | 16, x[1], 1, 1]), *);
  y = pool(y) | batch_norm(y) | Concat(y, Relu(y), axis=1 | axis(y)) | GlobalAveragePool(y)
  | Mul(y, Sigmoid(y))
  | Resize(y, if(opset < 13, [], _), [1, 1, 1..2, 2], *) | Mul(y, GlobalAveragePool(y));
  y | conv(y) | Transpose(y, perm=[0, 2, 3, 1])
motif channels_last 4: y = Transpose(x, perm=[0, 3, 1, 2]);
  Transpose(conv(y) | pool(y) | Resize(y, if(opset < 13, [], _), [1, 1, 2, 1..2], *),
    perm=[0, 2, 3, 1])

# Products.
motif transpose_gemm 2: t = Transpose(x, perm=?[1, 0] | shuffled(2)); b = 0 | 1;
  gemm(t) | Gemm(any([size, t[b]]), t, transB=b, *) | Transpose(gemm(x | t), perm=?shuffled(2))
motif transpose_matmul 2-4:
  t = swapped(x) | permuted(x); t = rarely(Cast(t, to=float32 | float16), t);
  y = MatMul(t, any(matrix(t))) | MatMul(any([size, t[-2]]), t) | MatMul(x, t); y | scaled(y)
motif matmul_add 1-4: y = dense(x); y = biased(y) | either(Add, y, mate(y)); y | activation(y)
motif matmul_scale 1-4:
  y = MatMul(scaled(x) | x, const(matrix(x))); scaled(y) | activation(scaled(y))
motif matmul_batch_norm 2-3: y = dense(x); batch_norm(y | y | Reshape(y, [-1, y[-1]]) | swapped(y))
motif gemm_tail 2: y = gemm(x); activation(y) | either(Sum | Add, y, mate(y))
motif attention 3-4 small:
  k = swapped(dense(x) | x); q = MatMul(x, const([x[-1], k[-2]])); s = scaled(MatMul(q, k));
  MatMul(Softmax(s | Add(s, any(narrowed(s))) | Where(any(s[-2:]), s, -100), axis=-1), x | dense(x))
motif split_heads 3: h = divisor(x[2]);
  y = Transpose(Reshape(x, [0, 0, h, -1] | [x[:2], h, x[2] / h]), perm=[0, 2, 1, 3]);
  Reshape(Transpose(MatMul(Softmax(scaled(MatMul(y, swapped(y))), axis=-1), y), perm=[0, 2, 1, 3]),
    [x])

# Normalisations.
motif layer_norm 1-4: a = last_axes(x); d = Sub(x, mean(x, a));
  y = Div(d, Sqrt(Add(mean(squared(d), a), 1e-5 | 1e-3)));
  either(Add, either(Mul, y, const(x[a[0]:])), const(x[a[0]:]))
motif rms_norm 1-4: a = last_axes(x); v = rarely(Cast(x, to=float32), x);
  r = Sqrt(Add(mean(squared(v), a), 1e-6 | 1e-3));
  either(Mul, Div(v, r) | Div(v, r) | Mul(v, Reciprocal(r) | Div(1, r)), const(x[a[0]:]))
motif skip_layer_norm 2-3: y = either(Add, x | biased(x), any(x | x | narrowed(x)));
  LayerNormalization(y, const([y[-1]]), ?const([y[-1]]), axis=-1 | len(y) - 1, *)
motif embedding: h = size; ids = [1..2, 2..4]; t = main_type;
  y = Add(Gather(as(t, const([6, h])), fill(ids, 0..5)),
    Gather(as(t, const([4, h])), fill(ids, it % ids[1])));
  LayerNormalization(y, const([h]), const([h]))
motif softmax_bias 1-4: y = Softmax(either(Add, x, mate(x)), *); y | Log(y) | Dropout(y)
motif softmax_spelled_out 1-4:
  a = [axis(x)]; e = Exp(Sub(x, ReduceMax(x, axes=a))); Div(e, ReduceSum(e, axes=a))
motif length 1-4:
  s = ReduceSum(squared(x) | Abs(x), axes=axes(len(x)), *); Sqrt(s) | Div(x, Sqrt(Add(s, 1e-3)))

# Activations.
motif gelu: v = x | x | biased(x);
  halved(v, either(Add, Erf(Div(v, 1.4142135623730951) | Mul(v, 0.7071067811865476)), 1))
motif gelu_tanh small: v = x | x | biased(x); c = 0.7978845608028654;
  u = Mul(Add(v, Mul(Pow(v, 3), 0.044715)), c) | Mul(Mul(v, c), Add(Mul(Mul(v, 0.044715), v), 1));
  halved(v, Add(Tanh(u), 1))
motif bias_gelu 1-4: Gelu(biased(x), *)
motif swish: either(Mul, x, Sigmoid(x | either(Mul, x, 1.702 | between(-2, 2))))
motif hard_swish:
  Mul(x, HardSigmoid(x, *)) | Div(Mul(x, Clip(Add(x, 3), min=0, max=6)), 6)
  | Mul(x, Tanh(Softplus(x)))
motif clamps untyped:
  clip(Relu(x)) | clip(Relu(x)) | Relu(clip(x)) | clip(clip(x)) | Min(Max(x, bound()), bound())

# Algebra.
motif div_mul untyped nonzero: d = Div(1 | 1 | const([]), x); either(Mul, d, mate(x) | x | same(x))
motif neutral untyped: y = same(x) | Abs(x);
  reader(either(Add, y, 0 | [0]) | Sub(y, 0) | either(Mul, y, 1 | [1]) | Div(y, 1) | Pow(y, 1)
    | Sub(0, y) | Mul(y, 0))
motif constants_in_a_row untyped: op = Add | Mul | Sub; y = either(op, x, const(narrowed(x)));
  either(op | Add | Mul, y, const(narrowed(x))) | Div(y, const([], nonzero))
motif inverse_pair:
  Neg(Neg(x)) | Log(Exp(x)) | Sqrt(squared(x)) | Abs(Neg(x)) | Relu(Relu(x))
  | Exp(Log(Add(Abs(x), 0.5)))
motif guarded:
  y = Add(Abs(x) | squared(x), 0.5 | 1.5); (Log | Sqrt | Reciprocal)(y) | Pow(y, mate(y, small))
  | Div(mate(y), y)
motif not_where untyped: c = Not((Less | Greater | Equal)(x, mate(x)) | any(narrowed(x)));
  Where(c, x, any(narrowed(x))); ?Where(c, any(narrowed(x)), x)
motif masks untyped:
  a = (Less | Greater)(x, bound()); m = (And | Or | Xor)(a, Not(Equal(x, mate(x))) | mate(a));
  Mul(x, Cast(m, to=type(x))) | Where(m, x, 0)
motif common_terms untyped:
  op = Softmax | LeakyRelu | Transpose | Flatten | Abs | ReduceMax | ArgMax;
  a = op(x, *); b = op(x, *); ?Add(a, b)
motif folded untyped: c = (Add | Mul | Sub | Max)(as(type(x), const(narrowed(x))), const([]));
  either(Add | Mul, x, c | same(c) | Neg(c))
motif casts untyped:
  y = Cast(Cast(x, to=dtype), to=type(x) | dtype); y | Cast(y, to=dtype) | reader(y)
motif mixed_precision: y = Cast(x, to=float16 | float32 | float64);
  Cast(activation(y) | biased(y) | dense(y), to=type(x))

# Layout.
motif transposes untyped 2-5: t = permuted(x); a = axis(t);
  y = t | Abs(t) | either(Add | Mul | Max, t, mate(t)) | Concat(t, any(t), axis=a)
  | Softmax(t, axis=a)
  | (ReduceSum | ReduceMax | ReduceMean)(t, axes=axes(len(t)), *) | (ArgMax | Shape | Flatten)(t, *)
  | Pad(t, pads=each([t, t], 0..1), *) | Slice(t, starts=[0 | 1], ends=[-1 | 9], axes=[a])
  | Tile(t, each(t, 1..2))
  | Unsqueeze(t, axes=[a]) | Split(t, axis=a, split=[1, t[a] - 1], outputs=2)
  | Gather(t, index(t[a]) | [0], axis=a)
  | Reshape(t, regrouped(t)) | Where(mate(t), t, const([])) | qdq(t, byte());
  permuted(y) | permuted(y) | y
motif reshapes untyped 1-4:
  y = Reshape(x, regrouped(x)) | Unsqueeze(x, axes=[axis(x)]) | Flatten(x, *); y = y | y | Abs(y);
  Reshape(y, regrouped(y) | [x], *) | Squeeze(y) | Flatten(y, *)
motif computed_shape untyped 2-4:
  Reshape(x, Concat(extent(x, 0 | 1), extent(x, 1) | [1] | Shape(x, start=-1), [-1], axis=0))
  | Expand(as(type(x), const([1])), Shape(same(x)))
  | Add(x, Cast(ConstantOfShape(Shape(x)), to=type(x)))
motif expanded untyped 1-4:
  either(Add | Mul, Expand(x, [?1..2, each(x, if(it == 1, 1..3, it | 1))]), mate(x))
motif pieces untyped 1-4: a = axis(x); n = x[a]; k = 1..n - 1;
  (Slice(x, starts=[0], ends=[k], axes=[a]);
    Slice(x, starts=[k | k - n], ends=[n | 1e19], axes=[a]))
  | (need(n < 5); each(shuffled(n), (Gather(x, it | rarely([it], it - n), axis=a); [])))
  | (s = Split(x, axis=a, split=[k, n - k], outputs=2);
    Concat(s, output(s, 1), axis=a) | Concat(output(s, 1), s, axis=a))
motif slices untyped 1-4: a = [axis(x)];
  y = Slice(same(x) | x, starts=[0 | 0 | 1], ends=[1e19 | x[a[0]] | -1], axes=a, steps=?[1 | 2]);
  reader(y) | Slice(y, starts=[0 | -1], ends=[1e19 | -1e19], axes=a, steps=?[1 | -1])
motif gather_range untyped 1-4:
  a = axis(x); Gather(x, Range(as(int64, 0 | 1 | -x[a]), 0..x[a], 1 | 2), axis=a)
motif selected untyped 1-4: a = axis(x);
  GatherElements(x, (ArgMax | ArgMin)(x, axis=a)
    | output(TopK(x, [1..x[a]], axis=a, outputs=2), 1), axis=a)
motif sequences untyped 1-3:
  a = axis(x); need(x[a] < 9); s = SplitToSequence(x, axis=a) | SequenceConstruct(x, any(x));
  s = s | SequenceErase(SequenceInsert(s, SequenceAt(s, 0)), 0);
  ConcatFromSequence(s, axis=a, new_axis=?1) | SequenceAt(s, 0 | -1) | SequenceLength(s)
motif unpool 4:
  need(count(x[2:] % 2 == 0)); k = [2, 2]; p = MaxPool(x, kernel_shape=k, strides=k, outputs=2);
  MaxUnpool(p, output(p, 1), kernel_shape=k, strides=k)

# Quantisation.
motif qdq_unary 1-4: t = byte(); s = step(); z = origin(t); v = requantised(x, t, s, z);
  y = activation(v) | permuted(v) | Reshape(v, regrouped(v)) | Softmax(v, *) | pool(v)
  | GlobalAveragePool(v) | v;
  requantised(y, t, s, z) | qdq(y, t | byte())
motif qdq_binary 1-4: t = byte(); a = qdq(x, t); b = stored(x | narrowed(x), t, step());
  qdq((Add | Mul)(a, b) | Concat(a, b, axis=axis(x)) | Where(any(x), a, b), t)
motif qdq_product 2:
  t = byte(); a = step(); b = step(); n = size; v = requantised(x, t, a, origin(t));
  w = stored([x[1], n], t | int8, b);
  y = MatMul(v, w) | Gemm(v, w, bias_at(n, a * b) | const([n]) | _, transA=_, transB=_, *);
  qdq(y, t) | qdq(y, t) | y
motif qdq_conv 3-4: t = byte(); a = step(); b = step(); w = filter(x);
  y = Conv(requantised(x, t, a, origin(t)), stored(w, t | int8, b), ?bias_at(w[0], a * b)
    | const([w[0]]),
    group=x[1] / w[1], *);
  qdq(y | Relu(y) | clip(y), t)
motif activation_quantise:
  t = byte(); QuantizeLinear(Relu(x) | clip(x), step(), as(t, origin(t) | if(t == int8, -128, 0)))
motif dynamic_matmul 2-3: q = DynamicQuantizeLinear(x, outputs=3); t = byte();
  y = MatMulInteger(q, as(t, const([x[-1], size])), output(q, 2), ?as(t, origin(t)));
  y = Mul(Cast(y, to=float32), Mul(output(q, 1), step() | fill(y[-1], step()))); y | biased(y)
)"};
}

}  // namespace assay::graphs
