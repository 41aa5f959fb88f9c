#include "assay/faker/graphs/mutations.h"

#include <algorithm>
#include <utility>

#include "assay/base/error.h"
#include "assay/base/text.h"
#include "assay/faker/graphs/recipe_interpreter.h"
#include "assay/faker/graphs/signatures.h"

namespace assay::graphs {
namespace {

constexpr int kMutationAttempts = 8;

// A site is a node that is about to be added to the graph again, and one of its inputs.
struct MutationSite {
  Node& node;
  std::string& input;
  GrowingGraph& growing;
  RandomChoices& random;

  const operators::Fuzzing& rules() const { return operators::RecordOf(node).fuzzing; }
  bool Broadcasts() const { return rules().broadcasts == operators::Broadcasts::kAllInputs; }
  Tensor Constant() const {
    Tensor tensor = growing.tensor(input);
    Need(growing.IsConstant(input) && IsOrdinary(tensor.dtype()), "a constant");
    return tensor;
  }
};

void ChangeAttribute(const MutationSite& site) {
  RedrawAttribute(site.node, site.growing, site.random);
}

void ChangeNumbers(const MutationSite& site) {
  const Tensor before = site.Constant();
  Need(before.size() > 0, "elements");
  // Each change is a factor and an offset.
  constexpr double kChanges[][2] = {{0, 0}, {0, 1},  {0, -1},  {-1, 0},  {2, 0},
                                    {1, 1}, {1, -1}, {0.5, 0}, {1.01, 0}};
  const double* change = site.random.Pick(kChanges);
  const int64_t only = site.random.Chance(0.5) ? site.random.Int(0, before.size() - 1) : -1;
  Tensor after = before.Clone();
  for (int64_t i = 0; i < after.size(); ++i) {
    if (only < 0 || i == only) after.SetDouble(i, before.GetDouble(i) * change[0] + change[1]);
  }
  Need(after != before, "a change");
  // Elsewhere a constant may be a size, a scale or a variance, with rules of its own.
  Need(site.Broadcasts() || site.rules().may_change_constants, "a constant that is free to change");
  site.input = site.growing.AddConstant(after);
}

// The new shape is a scalar or one element, widens the result, or has no elements at all.
void ChangeShape(const MutationSite& site) {
  const Tensor before = site.Constant();
  Need(before.size() > 0 &&
           (site.Broadcasts() || (site.rules().broadcasts == operators::Broadcasts::kLastInput &&
                                  &site.input == &site.node.inputs.back())),
       "a constant that broadcasts");
  const Dims result = site.growing.tensor(site.node.outputs[0]).dims();
  Dims dims = site.random.BroadcastableWith(result);
  if (site.random.Chance(0.5)) dims = Dims(site.random.Int(0, std::ssize(result) + 1), 1);
  if (!dims.empty() && site.random.Chance(0.25)) dims[0] = site.random.Int(0, 3);
  Need(dims != before.dims(), "a change");
  site.growing.NeedRoomFor(dims);
  Tensor after(before.dtype(), dims);
  for (int64_t i = 0; i < after.size(); ++i)
    after.SetDouble(i, before.GetDouble(i % before.size()));
  site.input = site.growing.AddConstant(after);
}

void SwapOperands(const MutationSite& site) {
  std::vector<std::string>& inputs = site.node.inputs;
  Need(inputs.size() > 1 && (site.Broadcasts() || site.rules().may_swap_inputs) &&
           inputs[inputs.size() - 2] != inputs.back(),
       "two operands");
  std::swap(inputs[inputs.size() - 2], inputs.back());
}

void SwapOperator(const MutationSite& site) {
  Need(!site.rules().alternatives.empty(), "a similar operator");
  const std::string other = site.random.Pick(Split(site.rules().alternatives, ' '));
  Need(other != site.node.op && site.growing.settings().Allows(other), "another operator");
  site.node.op = other;
  Need(FindSignature(other, site.node.opset) != nullptr, "another opset");
}

void ReadAnother(const MutationSite& site) {
  const std::string other = site.random.Pick(site.growing.Recent());
  Need(site.Broadcasts() && other != site.input &&
           site.growing.tensor(other).dtype() == site.growing.tensor(site.input).dtype(),
       "another value of the type");
  site.input = other;
}

void Interpose(const MutationSite& site) {
  const bool widens = site.Broadcasts() && site.random.Chance(0.3);
  site.input = ApplyFunction(widens ? "widen" : "same", site.input, site.growing, site.random);
}

void AddReader(const MutationSite& site) {
  Need(!site.growing.IsConstant(site.input), "a computed value");
  ApplyFunction("reader", site.input, site.growing, site.random);
}

void ExposeResult(const MutationSite& site) {
  Need(site.node.has_output(0), "an output");
  site.growing.Expose(site.node.outputs[0]);
}

void HideConstant(const MutationSite& site) {
  const Tensor constant = site.Constant();
  if (!site.growing.settings().Allows("Constant") || site.random.Chance(0.6)) {
    site.input = site.growing.AddInput(constant);
    return;
  }
  site.input = site.growing.FreshName("v");
  site.growing.Add({.op = "Constant",
                    .outputs = {site.input},
                    .attributes = {{"value", constant}},
                    .opset = site.growing.opset()});
}

constexpr void (*kMutations[])(const MutationSite&) = {
    ChangeAttribute, ChangeAttribute, ChangeAttribute, ChangeNumbers, ChangeNumbers, ChangeNumbers,
    ChangeShape,     ChangeShape,     ChangeShape,     SwapOperands,  SwapOperator,  ReadAnother,
    Interpose,       AddReader,       ExposeResult,    HideConstant};

void MutateNode(GrowingGraph& growing, const GrowingGraph& earlier, size_t first,
                RandomChoices& random) {
  const auto mutation = random.Pick(kMutations);
  const bool of_constant = mutation == ChangeNumbers || mutation == ChangeShape;
  std::vector<std::pair<size_t, size_t>> ports;
  for (size_t i = first; i < growing.nodes().size(); ++i) {
    const std::vector<std::string>& inputs = growing.nodes()[i].inputs;
    for (size_t port = 0; port < inputs.size(); ++port) {
      if (growing.tensor(inputs[port]).dtype() != DType::kUndefined &&
          (!of_constant || growing.IsConstant(inputs[port])))
        ports.emplace_back(i, port);
    }
  }
  const auto [index, port] = random.Pick(ports);
  std::vector<Node> tail = growing.Cut(index);
  mutation({tail[0], tail[0].inputs[port], growing, random});
  growing.Add(std::move(tail[0]));
  for (size_t i = 1; i < tail.size(); ++i) growing.Restore(std::move(tail[i]), earlier);
}

// Moves the nodes to another type. Constants are converted, and other values are cast on entry.
void ChangeType(GrowingGraph& growing, size_t first, RandomChoices& random) {
  std::vector<Node> tail = growing.Cut(first);
  const DType from = growing.tensor(random.Pick(tail).outputs.at(0)).dtype();
  constexpr DType kTargets[] = {DType::kFloat64, DType::kFloat64, DType::kFloat16,
                                DType::kFloat32, DType::kInt32,   DType::kInt64};
  const DType to = random.Pick(kTargets);
  Need(IsOrdinary(from) && from != to && growing.settings().Allows(to) &&
           growing.settings().Allows("Cast"),
       "another type");
  std::map<std::string, std::string> converted;
  for (Node& node : tail) {
    const std::optional<Signature> signature = SignatureOf(node);
    Need(signature.has_value(), "a schema");
    for (size_t i = 0; i < node.inputs.size(); ++i) {
      std::string& input = node.inputs[i];
      const Tensor tensor = growing.tensor(input);
      const size_t formal = std::min(i, signature->inputs.size() - 1);
      if (tensor.dtype() != from || signature->inputs[formal].dtypes.size() <= 2) continue;
      std::string& name = converted[input];
      if (name.empty() && growing.IsConstant(input)) {
        name = growing.AddConstant(Tensor::FromDoubles(to, tensor.dims(), tensor.ToDoubles()));
      } else if (name.empty()) {
        name = growing.FreshName("v");
        growing.Add({.op = "Cast",
                     .inputs = {input},
                     .outputs = {name},
                     .attributes = {{"to", static_cast<int64_t>(to)}},
                     .opset = growing.opset()});
      }
      input = name;
    }
    growing.Add(std::move(node));
  }
}

}  // namespace

bool Mutate(GrowingGraph& growing, size_t first, RandomChoices& random) {
  for (int attempt = 0; attempt < kMutationAttempts; ++attempt) {
    GrowingGraph changed = growing;
    try {
      if (random.Chance(0.04)) {
        ChangeType(changed, first, random);
      } else {
        MutateNode(changed, growing, first, random);
      }
      growing = std::move(changed);
      return true;
    } catch (const Error&) {
      ReasonForGivingUp();
    }
  }
  return false;
}

}  // namespace assay::graphs
