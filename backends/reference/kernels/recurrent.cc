// RNN, GRU and LSTM. Each sequence of the batch runs by itself, on rows of shape [1, hidden].
#include <strings.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "assay/backends/reference/kernels/activations.h"
#include "assay/backends/reference/kernels/arithmetic.h"
#include "assay/backends/reference/kernels/kernels.h"
#include "assay/backends/reference/kernels/linear.h"

namespace assay::reference {
namespace {

// It has the default of each parameter that it takes.
struct Activation {
  std::string_view name;
  activation::Function function;
  std::optional<double> alpha;
  std::optional<double> beta;
};

constexpr Activation kActivations[] = {
    {"Affine", activation::Affine, 1, 0},
    {"Elu", activation::Elu, 1},
    {"HardSigmoid", activation::HardSigmoid, 0.2F, 0.5},
    {"LeakyRelu", activation::LeakyRelu, 0.01F},
    {"Relu", activation::Relu},
    {"ScaledTanh", activation::ScaledTanh, 1, 1},
    {"Sigmoid", activation::Sigmoid},
    {"Softplus", activation::Softplus},
    {"Softsign", activation::Softsign},
    {"Tanh", activation::Tanh},
    // Unlike the operator, this one keeps an x that equals alpha.
    {"ThresholdedRelu", [](double x, double alpha, double) { return x >= alpha ? x : 0; }, 1},
};

// Each takes the next alpha and beta, if it has a use for one.
std::vector<Activation> ReadActivations(const Call& call, const std::vector<std::string>& names) {
  const std::vector<double> alphas = call.FloatList("activation_alpha");
  const std::vector<double> betas = call.FloatList("activation_beta");
  auto alpha = alphas.begin();
  auto beta = betas.begin();
  std::vector<Activation> activations;
  for (const std::string& name : names) {
    // ONNX Runtime takes these names in any case.
    const Activation* known = std::ranges::find_if(kActivations, [&](const Activation& each) {
      return strcasecmp(std::string(each.name).c_str(), name.c_str()) == 0;
    });
    Require(known != std::end(kActivations), "there is no activation '", name, "'");
    Activation& chosen = activations.emplace_back(*known);
    if (chosen.alpha && alpha != alphas.end()) chosen.alpha = *alpha++;
    if (chosen.beta && beta != betas.end()) chosen.beta = *beta++;
  }
  return activations;
}

// The weights and activations of one direction. The arrays are by gate.
struct Cell {
  Array FromInput(int gate, const Array& x) const {
    return Add(MatrixProduct(x, false, w[gate], true), biases[gate]);
  }
  Array FromHidden(int gate, const Array& h) const {
    return Add(MatrixProduct(h, false, r[gate], true), biases[w.size() + gate]);
  }
  Array Gate(int gate, const Array& x, const Array& h) const {
    return Add(FromInput(gate, x), FromHidden(gate, h));
  }
  Array Activate(int which, const Array& x) const {
    const Activation& f = activations[which];
    const double clip = call.Float("clip", HUGE_VAL);
    return Map<double>(x, x.dtype(), [&](double number) {
      return f.function(kMin(kMax(number, -clip), clip), f.alpha.value_or(0), f.beta.value_or(0));
    });
  }

  const Call& call;
  Arrays w;
  Arrays r;
  Arrays biases;
  Arrays peepholes;
  std::span<const Activation> activations;
};

struct State {
  Array hidden;
  Array cell;
};

Array OneMinus(const Array& x) { return Subtract(Array::Scalar(x.dtype(), 1), x); }

void RnnStep(const Cell& cell, const Array& x, State& state) {
  state.hidden = cell.Activate(0, cell.Gate(0, x, state.hidden));
}

void GruStep(const Cell& cell, const Array& x, State& state) {
  const Array& h = state.hidden;
  const Array update = cell.Activate(0, cell.Gate(0, x, h));
  const Array reset = cell.Activate(0, cell.Gate(1, x, h));
  const Array recurrence = cell.call.Flag("linear_before_reset")
                               ? Multiply(reset, cell.FromHidden(2, h))
                               : cell.FromHidden(2, Multiply(reset, h));
  const Array candidate = cell.Activate(1, Add(cell.FromInput(2, x), recurrence));
  state.hidden = Add(Multiply(OneMinus(update), candidate), Multiply(update, h));
}

void LstmStep(const Cell& cell, const Array& x, State& state) {
  enum { kInput, kOutput, kForget, kCandidate };
  const auto gate = [&](int which) {
    const Array sum = cell.Gate(which, x, state.hidden);
    if (!cell.call.Has(7)) return cell.Activate(0, sum);
    return cell.Activate(0, Add(sum, Multiply(cell.peepholes[which], state.cell)));
  };
  const Array input = gate(kInput);
  const Array forget = cell.call.Flag("input_forget") ? OneMinus(input) : gate(kForget);
  const Array candidate = cell.Activate(1, cell.Gate(kCandidate, x, state.hidden));
  state.cell = Add(Multiply(forget, state.cell), Multiply(input, candidate));
  state.hidden = Multiply(gate(kOutput), cell.Activate(2, state.cell));
}

Array InputOrZeros(const Call& call, size_t input, const Dims& dims, const char* name) {
  if (!call.Has(input)) return {call[0].dtype(), dims};
  RequireDims(call[input], dims, name);
  return call[input];
}

Results Recur(const Call& call, int64_t gates, const std::vector<std::string>& default_activations,
              void (*step)(const Cell&, const Array&, State&)) {
  // The first schema of GRU misspells its default.
  const std::string_view direction =
      call.Choice("direction", {"forward", "reverse", "bidirectional", "foward"});
  const int64_t directions = direction == "bidirectional" ? 2 : 1;
  const bool batch_first = call.Flag("layout");
  const auto swap_layout = [&](const Array& x) { return batch_first ? MoveAxis(x, 0, 1) : x; };
  RequireRank(call[0], 3, "X");
  const Array x = swap_layout(call[0]);
  const int64_t time = x.dim(0);
  const int64_t batch = x.dim(1);
  const int64_t size = call[2].dim(-1);
  Require(call.Int("hidden_size", size) == size, "hidden_size does not fit R ", call[2].dims());
  RequireDims(call[1], {directions, gates * size, x.dim(2)}, "W");
  RequireDims(call[2], {directions, gates * size, size}, "R");
  const Array biases = InputOrZeros(call, 3, {directions, 2 * gates * size}, "B");
  if (call.Has(4)) RequireDims(call[4], {batch}, "sequence_lens");
  const Dims state_dims =
      batch_first ? Dims{batch, directions, size} : Dims{directions, batch, size};
  const Array first_hidden = swap_layout(InputOrZeros(call, 5, state_dims, "initial_h"));
  const Array first_cell = swap_layout(InputOrZeros(call, 6, state_dims, "initial_c"));
  const Array peepholes = InputOrZeros(call, 7, {directions, 3 * size}, "P");

  const size_t count = default_activations.size();
  std::vector<std::string> names = call.StringList("activations");
  if (names.empty()) {
    for (size_t i = 0; i < directions * count; ++i) names.push_back(default_activations[i % count]);
  }
  Require(names.size() >= directions * count, "there are too few activations: ", names);
  const std::vector<Activation> activations = ReadActivations(call, names);

  // Whatever lies beyond a sequence's length is zero, as is the last state of an empty one.
  Array y(x.dtype(), {time, directions, batch, size});
  Array last_hidden(x.dtype(), first_hidden.dims());
  Array last_cell(x.dtype(), first_hidden.dims());
  const auto row = [](const Array& rows, int64_t index) {
    Array one(rows.dtype(), {1, rows.dim(-1)});
    one.Copy(0, rows, index * one.size(), one.size());
    return one;
  };
  for (int64_t d = 0; d < directions && y.size() > 0; ++d) {
    const auto by_gate = [&](const Array& all, int64_t parts) {
      return SplitAlong(Pick(all, 0, d), 0, Ints(parts, size));
    };
    const Cell cell{call,
                    by_gate(call[1], gates),
                    by_gate(call[2], gates),
                    by_gate(biases, 2 * gates),
                    by_gate(peepholes, 3),
                    std::span(activations).subspan(d * count, count)};
    for (int64_t b = 0; b < batch; ++b) {
      const int64_t length = call.Has(4) ? call[4].ints()[b] : time;
      Require(length >= 0 && length <= time, "the length ", length, " does not fit ", call[0]);
      if (length == 0) continue;
      State state{row(first_hidden, d * batch + b), row(first_cell, d * batch + b)};
      for (int64_t i = 0; i < length; ++i) {
        const int64_t t = direction == "reverse" || d == 1 ? length - 1 - i : i;
        step(cell, row(x, t * batch + b), state);
        y.Copy(((t * directions + d) * batch + b) * size, state.hidden, 0, size);
      }
      last_hidden.Copy((d * batch + b) * size, state.hidden, 0, size);
      last_cell.Copy((d * batch + b) * size, state.cell, 0, size);
    }
  }
  return {batch_first ? MoveAxis(y, 2, 0) : y, swap_layout(last_hidden), swap_layout(last_cell)};
}

Results Rnn(const Call& call) { return Recur(call, 1, {"Tanh"}, RnnStep); }
Results Gru(const Call& call) { return Recur(call, 3, {"Sigmoid", "Tanh"}, GruStep); }
Results Lstm(const Call& call) { return Recur(call, 4, {"Sigmoid", "Tanh", "Tanh"}, LstmStep); }

constexpr Kernel kRecurrentKernels[] = {
    {"GRU", Gru},
    {"LSTM", Lstm},
    {"RNN", Rnn},
};

}  // namespace

std::span<const Kernel> RecurrentKernels() { return kRecurrentKernels; }

}  // namespace assay::reference
