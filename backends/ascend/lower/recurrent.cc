// RNN, GRU and LSTM, unrolled over time.
#include "assay/backends/ascend/lower/cube.h"

namespace assay::ascend {
namespace {

// One direction of a layer.
class Cell {
 public:
  Cell(const Op& op, int64_t direction)
      : op_(op),
        direction_(direction),
        recurrence_(Permute(Select(op.In(2), 0, direction), {1, 0})),
        size_(recurrence_.dims[0]) {
    const int64_t width = size_ * (op.Is("LSTM") ? 4 : op.Is("GRU") ? 3 : 1);
    Require(recurrence_.dims[1] == width && op.In(1).dim(1) == width, "the weights need ", width,
            " rows");
    bias_ = op.Has(3) ? Reshape(Select(op.In(3), 0, direction), {2, width})
                      : BroadcastTo(Like(recurrence_, 0), {2, width});
    activations_ = op.node.Get("activations", std::vector<std::string>());
  }

  // The inputs' share of the gates, for all the steps at once.
  Array Project(const Array& x) const {
    return MatMul(op_, x, Permute(Select(op_.In(1), 0, direction_), {1, 0})) + Select(bias_, 0, 0);
  }

  // The state is the hidden one and, for an LSTM, the cell's.
  Arrays Step(const Array& projected, const Arrays& state) const {
    const Array& hidden = state[0];
    const Array fed_back = MatMul(op_, hidden, recurrence_) + Select(bias_, 0, 1);
    const Array gates = projected + fed_back;
    if (op_.Is("RNN")) return {Activate(0, 1, gates)};
    if (op_.Is("LSTM")) return StepLstm(gates, state[1]);
    const Array update = Activate(0, 2, Gate(gates, 0));
    const Array reset = Activate(0, 2, Gate(gates, 1));
    const Array memory =
        op_.Int("linear_before_reset", 0) != 0
            ? reset * Gate(fed_back, 2)
            : MatMul(op_, reset * hidden, Gate(recurrence_, 2)) + Gate(Select(bias_, 0, 1), 2);
    return {(Like(update, 1) - update) * Activate(1, 2, Gate(projected, 2) + memory) +
            update * hidden};
  }

 private:
  Array Gate(const Array& gates, int64_t index) const {
    return Narrow(gates, -1, index * size_, size_);
  }

  // By default the first of several is Sigmoid, and any other is Tanh.
  Array Activate(size_t index, size_t count, const Array& x) const {
    const size_t place = direction_ * count + index;
    const std::string name = place < activations_.size() ? activations_[place]
                             : index == 0 && count > 1   ? "Sigmoid"
                                                         : "Tanh";
    if (name != "Sigmoid" && name != "Tanh" && name != "Relu")
      throw Unsupported("activation ", name);
    return Map(name == "Sigmoid" ? Aclnn::kSigmoid
               : name == "Tanh"  ? Aclnn::kTanh
                                 : Aclnn::kRelu,
               {op_.node.Has("clip") ? Clamp(x, -op_.Float("clip"), op_.Float("clip")) : x});
  }

  Arrays StepLstm(const Array& gates, const Array& cell) const {
    const auto gate = [&](int64_t index, const Array& seen) {
      const Array sum = Gate(gates, index);
      return Activate(
          0, 3, op_.Has(7) ? sum + Gate(Select(op_.In(7), 0, direction_), index) * seen : sum);
    };
    const Array input = gate(0, cell);
    const Array forget = op_.Int("input_forget", 0) != 0 ? Like(input, 1) - input : gate(2, cell);
    const Array next = forget * cell + input * Activate(1, 3, Gate(gates, 3));
    return {gate(1, next) * Activate(2, 3, next), next};
  }

  const Op& op_;
  int64_t direction_;
  Array recurrence_;
  int64_t size_;
  Array bias_;
  std::vector<std::string> activations_;
};

Items Recurrent(const Op& op) {
  const bool batch_first = op.Int("layout", 0) != 0;
  const Array x = Permute(op.In(0), batch_first ? Dims{1, 0, 2} : Dims{0, 1, 2});
  const int64_t steps = x.dims[0];
  if (steps == 0) throw Unsupported("an empty sequence");
  const int64_t direction_axis = batch_first ? 1 : 0;
  const Array zeros = BroadcastTo(Like(x, 0), {x.dims[1], op.In(2).dim(2)});
  const auto is_running = [&](int64_t time) {
    return Greater(Along(op.In(4), 0, 2), Like(op.In(4), static_cast<double>(time)));
  };
  // Each has an entry for each direction: all the hidden states, and then each part of the last
  // state.
  std::vector<Arrays> results(op.Is("LSTM") ? 3 : 2);
  for (int64_t direction = 0; direction < (op.Text("direction") == "bidirectional" ? 2 : 1);
       ++direction) {
    const Cell cell(op, direction);
    const Array projected = cell.Project(x);
    Arrays state;
    for (size_t input = 5; input < 4 + results.size(); ++input)
      state.push_back(op.Has(input) ? Select(op.In(input), direction_axis, direction) : zeros);
    Arrays history(steps);
    for (int64_t i = 0; i < steps; ++i) {
      const int64_t time = direction == 1 || op.Text("direction") == "reverse" ? steps - 1 - i : i;
      Arrays next = cell.Step(Select(projected, 0, time), state);
      history[time] = next[0];
      if (op.Has(4)) {
        const Array running = is_running(time);
        history[time] = Where(running, next[0], zeros);
        for (size_t k = 0; k < next.size(); ++k) next[k] = Where(running, next[k], state[k]);
      }
      state = next;
    }
    results[0].push_back(Stack(history, direction_axis));
    for (size_t k = 0; k < state.size(); ++k) {
      // An empty sequence has no last state, not even the initial one.
      results[1 + k].push_back(op.Has(4) ? Where(is_running(0), state[k], zeros) : state[k]);
    }
  }
  Items outputs = {Stack(results[0], direction_axis + 1)};
  for (size_t k = 1; k < results.size(); ++k)
    outputs.emplace_back(Stack(results[k], direction_axis));
  return outputs;
}

constexpr Lowering kRecurrentLowerings[] = {
    {"RNN", Recurrent, kWiden}, {"GRU", Recurrent, kWiden}, {"LSTM", Recurrent, kWiden}};

}  // namespace

std::span<const Lowering> RecurrentLowerings() { return kRecurrentLowerings; }

}  // namespace assay::ascend
