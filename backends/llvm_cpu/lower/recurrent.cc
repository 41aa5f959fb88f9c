// RNN, GRU and LSTM: one loop over time, around three kinds of cell.
#include <algorithm>
#include <cctype>
#include <map>

#include "assay/backends/llvm_cpu/lower/lowerings.h"

namespace assay::llvm_cpu {
namespace {

using X = const Expr&;
using Activation = std::function<Expr(X)>;

struct ActivationKind {
  Expr (*apply)(X x, double alpha, double beta);
  // The defaults of those that it takes.
  std::optional<float> alpha;
  std::optional<float> beta;
};

Expr Tanh(X x) { return Call("tanh", {x}); }

ActivationKind FindActivation(std::string name) {
  std::ranges::transform(name, name.begin(), [](unsigned char c) { return std::tolower(c); });
  const std::map<std::string, ActivationKind> kinds = {
      {"relu", {[](X x, double, double) { return Max(x, 0); }}},
      {"tanh", {[](X x, double, double) { return Tanh(x); }}},
      {"sigmoid", {[](X x, double, double) { return Sigmoid(x); }}},
      {"affine", {[](X x, double a, double b) { return a * x + b; }, 1, 0}},
      {"leakyrelu", {[](X x, double a, double) { return Select(x < 0, a * x, x); }, 0.01F}},
      {"thresholdedrelu", {[](X x, double a, double) { return Select(x >= a, x, 0); }, 1}},
      {"scaledtanh", {[](X x, double a, double b) { return a * Tanh(b * x); }, 1, 1}},
      {"hardsigmoid", {[](X x, double a, double b) { return Clamp(a * x + b, 0, 1); }, 0.2F, 0.5F}},
      {"elu", {[](X x, double a, double) { return Select(x < 0, a * Call("expm1", {x}), x); }, 1}},
      {"softsign", {[](X x, double, double) { return x / (1 + Abs(x)); }}},
      {"softplus", {[](X x, double, double) { return Softplus(x); }}}};
  Expect(kinds.contains(name), "there is no activation '", name, "'");
  return kinds.at(name);
}

// Those of all directions. Each takes the next alpha and beta only if it has a use for them.
std::vector<Activation> ReadActivations(const Op& op, const std::vector<std::string>& defaults,
                                        int64_t directions) {
  std::vector<std::string> names;
  for (int64_t d = 0; d < directions; ++d)
    names.insert(names.end(), defaults.begin(), defaults.end());
  const size_t count = names.size();
  names = op.node().Get("activations", names);
  Expect(names.size() >= count, "needs ", count, " activations");
  std::vector<float> alphas = op.node().Get("activation_alpha", std::vector<float>());
  std::vector<float> betas = op.node().Get("activation_beta", std::vector<float>());
  const auto take = [](std::vector<float>& given, std::optional<float> fallback) {
    if (!fallback || given.empty()) return fallback.value_or(0);
    const float first = given[0];
    given.erase(given.begin());
    return first;
  };
  std::vector<Activation> activations;
  for (const std::string& name : names) {
    const ActivationKind kind = FindActivation(name);
    activations.emplace_back(
        [kind, alpha = take(alphas, kind.alpha), beta = take(betas, kind.beta)](X x) {
          return kind.apply(x, alpha, beta);
        });
  }
  return activations;
}

// One step of one sequence in one direction. Gates are numbered as in the weights.
struct Step {
  Op& op;
  int64_t direction;
  std::vector<Activation> activations;
  ElementFn input;
  // The hidden state, and for an LSTM the cell state.
  std::vector<Array> states;

  int64_t width() const { return states[0].size(); }
  DType type() const { return states[0].dtype(); }

  Expr Affine(size_t weights, int gate, X unit, const ElementFn& vector) const {
    const Array& matrix = op.In(weights);
    const Expr row = gate * width() + unit;
    const Expr sum = Sum(type(), {matrix.dim(2)}, [&](const Index& k) {
      return matrix({direction, row, k[0]}) * vector(k);
    });
    return op.Has(3) ? sum + op.In(3)({direction, row + (weights == 1 ? 0 : matrix.dim(1))}) : sum;
  }
  Expr FromInput(int gate, X unit) const { return Affine(1, gate, unit, input); }
  Expr FromState(int gate, X unit, const ElementFn& state) const {
    return Affine(2, gate, unit, state);
  }
  Expr Gate(int gate, X unit) const {
    return FromInput(gate, unit) + FromState(gate, unit, states[0]);
  }

  Expr Activate(int which, X x) const {
    const double clip = op.Float("clip", 0);
    return activations[which](op.node().Has("clip") ? Clamp(x, -clip, clip) : x);
  }
  Array Vector(const std::function<Expr(X)>& element) const {
    return op.Allocate(type(), {width()}, [&](const Index& i) { return element(i[0]); });
  }
};

// Each returns the next states.
using Cell = std::vector<Array> (*)(const Step&);

std::vector<Array> RnnCell(const Step& s) {
  return {s.Vector([&](X u) { return s.Activate(0, s.Gate(0, u)); })};
}

std::vector<Array> GruCell(const Step& s) {
  const Array& hidden = s.states[0];
  const Array reset = s.Vector([&](X u) { return s.Activate(0, s.Gate(1, u)); });
  return {s.Vector([&](X u) {
    const Expr update = s.Activate(0, s.Gate(0, u));
    const Expr recalled =
        s.op.Flag("linear_before_reset")
            ? reset({u}) * s.FromState(2, u, hidden)
            : s.FromState(2, u, [&](const Index& k) { return reset(k) * hidden(k); });
    return (1 - update) * s.Activate(1, s.FromInput(2, u) + recalled) + update * hidden({u});
  })};
}

std::vector<Array> LstmCell(const Step& s) {
  if (s.op.Has(7)) ExpectDims(s.op.In(7), {s.op.In(1).dim(0), 3 * s.width()});
  const auto gate = [&](int which, X u, const Array& cell) {
    const Expr sum = s.Gate(which, u);
    return s.Activate(
        0, s.op.Has(7) ? sum + s.op.In(7)({s.direction, which * s.width() + u}) * cell({u}) : sum);
  };
  const Array cell = s.Vector([&](X u) {
    const Expr admit = gate(0, u, s.states[1]);
    const Expr keep = s.op.Flag("input_forget") ? 1 - admit : gate(2, u, s.states[1]);
    return keep * s.states[1]({u}) + admit * s.Activate(1, s.Gate(3, u));
  });
  return {s.Vector([&](X u) { return gate(1, u, cell) * s.Activate(2, cell({u})); }), cell};
}

struct CellKind {
  Cell cell;
  int gates;
  size_t states;
  std::vector<std::string> activations;
};

Outputs Recur(Op& op, const CellKind& kind) {
  const Array& x = op.In(0);
  const bool batch_first = op.Flag("layout");
  // Orders the batch axis and the one that is before it in the default layout.
  const auto laid_out = [&](auto list) {
    if (batch_first) std::swap(list[0], list[1]);
    return list;
  };
  const int64_t steps = x.dim(batch_first ? 1 : 0);
  const int64_t batch = x.dim(batch_first ? 0 : 1);
  const int64_t width = op.In(2).dim(2);
  const std::string way = op.Choice("direction", {"forward", "reverse", "bidirectional"});
  const int64_t directions = way == "bidirectional" ? 2 : 1;
  const Dims state_dims = laid_out(Dims{directions, batch, width});
  ExpectDims(op.In(1), {directions, kind.gates * width, x.dim(2)});
  ExpectDims(op.In(2), {directions, kind.gates * width, op.Int("hidden_size", width)});
  if (op.Has(3)) ExpectDims(op.In(3), {directions, 2 * kind.gates * width});
  if (op.Has(4)) ExpectDims(op.In(4), {batch});
  const auto length_of = [&](const Index& b) { return op.Has(4) ? ToIndex(op.In(4)(b)) : steps; };
  op.Check(
      {batch}, [&](const Index& b) { return Inside({length_of(b)}, {steps + 1}); },
      "a sequence length is out of range");
  const std::vector<Activation> activations = ReadActivations(op, kind.activations, directions);

  const Dims dims =
      batch_first ? Dims{batch, steps, directions, width} : Dims{steps, directions, batch, width};
  std::vector<Array> outputs = {op.Allocate(x.dtype(), dims, [](const Index&) { return 0; })};
  for (size_t k = 0; k < kind.states; ++k) {
    if (op.Has(5 + k)) ExpectDims(op.In(5 + k), state_dims);
    outputs.push_back(op.Allocate(x.dtype(), state_dims));
  }
  for (int64_t d = 0; d < directions; ++d) {
    op.For(batch, [&](X b) {
      Step step{op, d, Part(activations, d * kind.activations.size())};
      for (size_t k = 0; k < kind.states; ++k) {
        step.states.push_back(op.Allocate(x.compute_type(), {width}, [&](const Index& u) {
          return op.Has(5 + k) ? op.In(5 + k)(laid_out(Index{d, b, u[0]})) : 0;
        }));
      }
      const Expr length = length_of({b});
      op.For(length, [&](X count) {
        const Expr t = d == 1 || way == "reverse" ? length - 1 - count : count;
        step.input = [&](const Index& k) { return x(laid_out(Index{t, b, k[0]})); };
        const std::vector<Array> next = kind.cell(step);
        op.For(width, [&](X u) {
          for (size_t k = 0; k < kind.states; ++k) op.Store(step.states[k], {u}, next[k]({u}));
          op.Store(outputs[0], batch_first ? Index{b, t, d, u} : Index{t, d, b, u}, next[0]({u}));
        });
      });
      op.For(width, [&](X u) {
        for (size_t k = 0; k < kind.states; ++k) {
          // An empty sequence has no last state, not even the initial one.
          op.Store(outputs[k + 1], laid_out(Index{d, b, u}),
                   Select(length > 0, step.states[k]({u}), 0));
        }
      });
    });
  }
  return Outputs(outputs);
}

}  // namespace

void AddRecurrent(LoweringTable& table) {
  table.Add("GRU", [](Op& op) { return Recur(op, {GruCell, 3, 1, {"Sigmoid", "Tanh"}}); });
  table.Add("LSTM",
            [](Op& op) { return Recur(op, {LstmCell, 4, 2, {"Sigmoid", "Tanh", "Tanh"}}); });
  table.Add("RNN", [](Op& op) { return Recur(op, {RnnCell, 1, 1, {"Tanh"}}); });
}

}  // namespace assay::llvm_cpu
