#include "assay/faker/graphs/mutations.h"

#include <algorithm>
#include <utility>

#include "assay/base/error.h"
#include "assay/base/text.h"
#include "assay/faker/graphs/planter.h"
#include "assay/onnx/signature.h"

namespace assay::graphs {
namespace {

constexpr int kMutationAttempts = 8;

constexpr std::string_view kBroadcasting =
    "Add Sub Mul Div Pow Mod Max Min Sum Mean Where PRelu And Or Xor Equal Less Greater "
    "LessOrEqual GreaterOrEqual";

constexpr std::string_view kSiblings[] = {
    "Add Sub Mul Div Max Min",
    "Relu Sigmoid Tanh Erf Abs Neg Sqrt Exp Reciprocal Identity",
    "ReduceMean ReduceSum ReduceMax ReduceMin ReduceL1",
    "Softmax LogSoftmax",
    "MaxPool AveragePool",
    "GlobalMaxPool GlobalAveragePool",
    "Less Greater Equal LessOrEqual GreaterOrEqual",
    "And Or Xor",
    "Floor Ceil Round",
    "ArgMax ArgMin",
};

// A node that is about to be added to the draft again, and one of its inputs.
struct Site {
  Node& node;
  std::string& input;
  Draft& draft;
  Dice& dice;

  Tensor Constant() const {
    Tensor tensor = draft.tensor(input);
    Need(draft.IsConstant(input) && IsOrdinary(tensor.dtype()), "a constant");
    return tensor;
  }
};

void ChangeAttribute(const Site& site) { RedrawAttribute(site.node, site.draft, site.dice); }

void ChangeNumbers(const Site& site) {
  const Tensor before = site.Constant();
  Need(before.size() > 0, "elements");
  // A factor and an offset.
  constexpr double kChanges[][2] = {{0, 0}, {0, 1},  {0, -1},  {-1, 0},  {2, 0},
                                    {1, 1}, {1, -1}, {0.5, 0}, {1.01, 0}};
  const double* change = site.dice.Pick(kChanges);
  const int64_t only = site.dice.Chance(0.5) ? site.dice.Int(0, before.size() - 1) : -1;
  Tensor after = before.Clone();
  for (int64_t i = 0; i < after.size(); ++i) {
    if (only < 0 || i == only) after.SetDouble(i, before.GetDouble(i) * change[0] + change[1]);
  }
  Need(after != before, "a change");
  // Elsewhere a constant may be a size, a scale or a variance, with rules of its own.
  Need(Among(site.node.op, kBroadcasting) || site.node.op.starts_with("Reduce") ||
           Among(site.node.op,
                 "Clip Pad Gemm MatMul Conv Gather Slice Reshape Unsqueeze Expand Tile "
                 "LayerNormalization QuantizeLinear DequantizeLinear"),
       "a constant that is free to change");
  site.input = site.draft.AddConstant(after);
}

// A scalar against one element, a broadcast that widens, or no elements at all.
void ChangeShape(const Site& site) {
  const Tensor before = site.Constant();
  Need(before.size() > 0 && (Among(site.node.op, kBroadcasting) ||
                             (site.node.op == "Gemm" && &site.input == &site.node.inputs.back())),
       "a constant that broadcasts");
  const Dims result = site.draft.tensor(site.node.outputs[0]).dims();
  Dims dims = site.dice.Partner(result);
  if (site.dice.Chance(0.5)) dims = Dims(site.dice.Int(0, std::ssize(result) + 1), 1);
  if (!dims.empty() && site.dice.Chance(0.25)) dims[0] = site.dice.Int(0, 3);
  Need(dims != before.dims(), "a change");
  site.draft.NeedRoomFor(dims);
  Tensor after(before.dtype(), dims);
  for (int64_t i = 0; i < after.size(); ++i)
    after.SetDouble(i, before.GetDouble(i % before.size()));
  site.input = site.draft.AddConstant(after);
}

void SwapOperands(const Site& site) {
  std::vector<std::string>& inputs = site.node.inputs;
  Need(inputs.size() > 1 &&
           (Among(site.node.op, kBroadcasting) || Among(site.node.op, "MatMul Concat")) &&
           inputs[inputs.size() - 2] != inputs.back(),
       "two operands");
  std::swap(inputs[inputs.size() - 2], inputs.back());
}

void SwapOperator(const Site& site) {
  for (const std::string_view family : kSiblings) {
    if (!Among(site.node.op, family)) continue;
    const std::string other = site.dice.Pick(Split(family, ' '));
    Need(other != site.node.op && site.draft.settings().Allows(other), "another operator");
    site.node.op = other;
    Need(SignatureOf(site.node).has_value(), "another opset");
    return;
  }
  Need(false, "a similar operator");
}

void ReadAnother(const Site& site) {
  const std::string other = site.dice.Pick(site.draft.Recent());
  Need(Among(site.node.op, kBroadcasting) && other != site.input &&
           site.draft.tensor(other).dtype() == site.draft.tensor(site.input).dtype(),
       "another value of the type");
  site.input = other;
}

void Interpose(const Site& site) {
  const bool widens = Among(site.node.op, kBroadcasting) && site.dice.Chance(0.3);
  site.input = PlantOn(widens ? "widen" : "same", site.input, site.draft, site.dice);
}

void AddReader(const Site& site) {
  Need(!site.draft.IsConstant(site.input), "a computed value");
  PlantOn("reader", site.input, site.draft, site.dice);
}

void ExposeResult(const Site& site) {
  Need(site.node.has_output(0), "an output");
  site.draft.Expose(site.node.outputs[0]);
}

void HideConstant(const Site& site) {
  const Tensor constant = site.Constant();
  if (!site.draft.settings().Allows("Constant") || site.dice.Chance(0.6)) {
    site.input = site.draft.AddInput(constant);
    return;
  }
  site.input = site.draft.FreshName("v");
  site.draft.Add({.op = "Constant",
                  .outputs = {site.input},
                  .attributes = {{"value", constant}},
                  .opset = site.draft.opset()});
}

constexpr void (*kMutations[])(const Site&) = {
    ChangeAttribute, ChangeAttribute, ChangeAttribute, ChangeNumbers, ChangeNumbers, ChangeNumbers,
    ChangeShape,     ChangeShape,     ChangeShape,     SwapOperands,  SwapOperator,  ReadAnother,
    Interpose,       AddReader,       ExposeResult,    HideConstant};

void MutateNode(Draft& draft, const Draft& earlier, size_t first, Dice& dice) {
  const auto mutation = dice.Pick(kMutations);
  const bool of_constant = mutation == ChangeNumbers || mutation == ChangeShape;
  std::vector<std::pair<size_t, size_t>> ports;
  for (size_t i = first; i < draft.nodes().size(); ++i) {
    const std::vector<std::string>& inputs = draft.nodes()[i].inputs;
    for (size_t port = 0; port < inputs.size(); ++port) {
      if (draft.tensor(inputs[port]).dtype() != DType::kUndefined &&
          (!of_constant || draft.IsConstant(inputs[port])))
        ports.emplace_back(i, port);
    }
  }
  const auto [index, port] = dice.Pick(ports);
  std::vector<Node> tail = draft.Cut(index);
  mutation({tail[0], tail[0].inputs[port], draft, dice});
  draft.Add(std::move(tail[0]));
  for (size_t i = 1; i < tail.size(); ++i) draft.Restore(std::move(tail[i]), earlier);
}

// Moves the nodes to another type. Constants are converted, and other values are cast on entry.
void ChangeType(Draft& draft, size_t first, Dice& dice) {
  std::vector<Node> tail = draft.Cut(first);
  const DType from = draft.tensor(dice.Pick(tail).outputs.at(0)).dtype();
  constexpr DType kTargets[] = {DType::kFloat64, DType::kFloat64, DType::kFloat16,
                                DType::kFloat32, DType::kInt32,   DType::kInt64};
  const DType to = dice.Pick(kTargets);
  Need(IsOrdinary(from) && from != to && draft.settings().Allows(to) &&
           draft.settings().Allows("Cast"),
       "another type");
  std::map<std::string, std::string> converted;
  for (Node& node : tail) {
    const std::optional<Signature> signature = SignatureOf(node);
    Need(signature.has_value(), "a schema");
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      std::string& input = node.inputs[i];
      const Tensor tensor = draft.tensor(input);
      const size_t formal = std::min(i, signature->inputs.size() - 1);
      if (tensor.dtype() != from || signature->inputs[formal].dtypes.size() <= 2) continue;
      std::string& name = converted[input];
      if (name.empty() && draft.IsConstant(input)) {
        name = draft.AddConstant(Tensor::FromDoubles(to, tensor.dims(), tensor.ToDoubles()));
      } else if (name.empty()) {
        name = draft.FreshName("v");
        draft.Add({.op = "Cast",
                   .inputs = {input},
                   .outputs = {name},
                   .attributes = {{"to", static_cast<int64_t>(to)}},
                   .opset = draft.opset()});
      }
      input = name;
    }
    draft.Add(std::move(node));
  }
}

}  // namespace

bool Mutate(Draft& draft, size_t first, Dice& dice) {
  for (int attempt = 0; attempt < kMutationAttempts; ++attempt) {
    Draft changed = draft;
    try {
      if (dice.Chance(0.04)) {
        ChangeType(changed, first, dice);
      } else {
        MutateNode(changed, draft, first, dice);
      }
      draft = std::move(changed);
      return true;
    } catch (const Error&) {
      ReasonForGivingUp();
    }
  }
  return false;
}

}  // namespace assay::graphs
