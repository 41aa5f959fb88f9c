#include "assay/engine/inputs/decoding_steps.h"

#include <algorithm>
#include <optional>
#include <set>

#include "assay/base/error.h"
#include "assay/base/text.h"
#include "assay/engine/inputs/set_inputs.h"
#include "assay/engine/inputs/stored_character.h"

namespace assay {
namespace {

// Returns "" if the rule is not for this input.
std::string OutputFor(const std::string& input, const FeedRule& rule) {
  if (rule.input == input) return rule.output;
  if (!MatchesPattern(rule.input, input)) return "";
  const std::string middle =
      input.substr(rule.input.find('*'), input.size() - (rule.input.size() - 1));
  std::string output = rule.output;
  return output.replace(output.find('*'), 1, middle);
}

// An axis that shrinks keeps its end. One that grows gets the largest element, which in a mask
// makes a token visible.
Tensor ContinuedTo(const Dims& dims, const Tensor& from) {
  const double largest = from.size() > 0 ? std::ranges::max(from.ToDoubles()) : 1;
  Tensor tensor(from.dtype(), dims);
  for (int64_t i = 0; i < tensor.size(); ++i) {
    int64_t place = 0;
    bool is_new = false;
    for (int64_t axis = std::ssize(dims) - 1, rest = i, stride = 1; axis >= 0; --axis) {
      const int64_t size = from.dims()[axis];
      const int64_t at = rest % dims[axis] + std::max<int64_t>(0, size - dims[axis]);
      is_new |= at >= size;
      place += at * stride;
      stride *= size;
      rest /= dims[axis];
    }
    tensor.SetDouble(i, is_new ? largest : from.GetDouble(place));
  }
  return tensor;
}

// Each row counts on from its own highest position, since padding leaves some rows behind.
Tensor LaterPositions(const Dims& dims, const Tensor& from, int64_t step) {
  const Dims numbers = from.ToInts();
  const int64_t length_before = from.rank() > 0 ? from.dims().back() : 1;
  const int64_t length = dims.empty() ? 1 : dims.back();
  Tensor tensor(from.dtype(), dims);
  for (int64_t i = 0; i < tensor.size(); ++i) {
    const auto row = numbers.begin() + i / length * length_before % from.size();
    tensor.SetInt(i, *std::max_element(row, row + length_before) + 1 + step * length + i % length);
  }
  return tensor;
}

// Works out from the prompt what each input and axis stands for.
class StepMaker {
 public:
  StepMaker(const Graph& graph, const std::vector<FedInput>& fed, const Prompt& prompt)
      : graph_(graph), prompt_(prompt) {
    for (size_t i = 0; i < prompt.inputs.size(); ++i) {
      if (prompt.inputs[i].is_tensor() && std::ranges::count(fed, i, &FedInput::input) == 0)
        unfed_.push_back(i);
    }
    for (const FedInput& cache : fed) MeasureCache(cache);
    if (tokens_ == 0) MeasureMask();
    FindTokenSymbol();
  }

  std::vector<Value> Step(int64_t step, Rng& rng) const {
    std::vector<Value> inputs = prompt_.inputs;
    for (const size_t i : unfed_) inputs[i] = InputAt(i, step, rng);
    return inputs;
  }

 private:
  const Tensor& TensorOf(size_t input) const { return prompt_.inputs[input].tensor(); }

  Dim Declared(size_t input, int axis) const {
    const Shape shape = graph_.TypeOf(graph_.inputs[input]).shape.value_or(Shape());
    return axis < std::ssize(shape) ? shape[axis] : Dim();
  }

  // The axis on which a cache grows tells how many tokens the prompt has.
  void MeasureCache(const FedInput& cache) {
    const Value& before = prompt_.inputs[cache.input];
    const Value& after = prompt_.outputs.at(cache.output);
    if (!before.is_tensor() || !after.is_tensor()) return;
    for (int axis = 0; axis < std::min(before.tensor().rank(), after.tensor().rank()); ++axis) {
      cache_symbols_.insert(Declared(cache.input, axis).symbol);
      const int64_t past = before.tensor().dims()[axis];
      if (after.tensor().dims()[axis] <= past) continue;
      past_ = past;
      tokens_ = after.tensor().dims()[axis] - past;
    }
  }

  // A cache of a fixed size shows nothing, but its mask has a length of its own beside the tokens'.
  void MeasureMask() {
    for (const size_t mask : unfed_) {
      for (const size_t ids : unfed_) {
        if (TensorOf(mask).rank() != 2 || TensorOf(ids).rank() < 2 || !NameHas(mask, "mask") ||
            NameHas(ids, "mask") || !LooksLikeAMask(TensorOf(mask)))
          continue;
        const Dim total = Declared(mask, 1);
        const int64_t tokens = TensorOf(ids).dims()[1];
        if (total.symbol.empty() || total == Declared(ids, 1) || TensorOf(mask).dims()[1] < tokens)
          continue;
        tokens_ = tokens;
        past_ = TensorOf(mask).dims()[1] - tokens;
        return;
      }
    }
  }

  bool MayCountTokens(size_t input, int axis) const {
    const Dim dim = Declared(input, axis);
    if (tokens_ == 0 || dim.known() || TensorOf(input).dims()[axis] != tokens_) return false;
    return dim.symbol.empty() ? axis == 1 : !cache_symbols_.contains(dim.symbol);
  }

  // Without a past, a mask is as long as the tokens, so it counts only if nothing else does.
  void FindTokenSymbol() {
    for (const bool takes_masks : {false, true}) {
      for (const size_t i : unfed_) {
        for (int axis = 0; !token_symbol_ && axis < TensorOf(i).rank(); ++axis) {
          if (MayCountTokens(i, axis) && (takes_masks || !LooksLikeAMask(TensorOf(i))))
            token_symbol_ = Declared(i, axis).symbol;
        }
      }
    }
  }

  // An encoder's mask may have the same length by chance, but its states then share the symbol.
  bool CountsAllTokens(size_t input, int axis) const {
    const Dim dim = Declared(input, axis);
    const Tensor& tensor = TensorOf(input);
    if (tokens_ == 0 || dim.known() || tensor.dims()[axis] != past_ + tokens_ ||
        axis != tensor.rank() - 1)
      return false;
    if (dim.symbol.empty()) return LooksLikeAMask(tensor);
    if (dim.symbol == token_symbol_) return false;
    return std::ranges::all_of(unfed_, [&](size_t other) {
      const Shape shape = graph_.TypeOf(graph_.inputs[other]).shape.value_or(Shape());
      return std::ranges::count(shape, dim) == 0 || (other == input && tensor.rank() > 1) ||
             LooksLikeAMask(TensorOf(other));
    });
  }

  bool NameHas(size_t input, std::string_view word) const {
    return graph_.inputs[input].find(word) != std::string::npos;
  }

  Tensor InputAt(size_t input, int64_t step, Rng& rng) const {
    const Tensor& tensor = TensorOf(input);
    // A model whose tokens have a fixed number takes as many in each step.
    const int64_t new_tokens = token_symbol_ ? 1 : tokens_;
    const int64_t total = past_ + tokens_;
    Dims dims = tensor.dims();
    bool has_tokens = false;
    bool has_total = false;
    for (int axis = 0; axis < tensor.rank(); ++axis) {
      if (CountsAllTokens(input, axis)) {
        dims[axis] += (step + 1) * new_tokens;
        has_total = true;
      } else if (MayCountTokens(input, axis) && Declared(input, axis).symbol == token_symbol_) {
        dims[axis] = new_tokens;
        has_tokens = true;
      }
    }
    if (has_total) return ContinuedTo(dims, tensor);
    const bool may_change = has_tokens || !token_symbol_;
    if (IsInteger(tensor.dtype()) && tensor.size() > 0) {
      const int64_t highest = std::ranges::max(tensor.ToInts());
      const bool is_length = highest == past_ || highest == total - 1 || highest == total;
      if (tokens_ > 0 && !has_tokens && is_length && NameHas(input, "len")) {
        const int64_t growth = (highest == past_ ? tokens_ : new_tokens) + step * new_tokens;
        Dims lengths = tensor.ToInts();
        for (int64_t& length : lengths) length += growth;
        return Tensor::FromInts(tensor.dtype(), dims, lengths);
      }
      const bool ends_at_total = highest > 0 && highest == total - 1;
      if (may_change && (NameHas(input, "pos") ||
                         (ends_at_total && (tokens_ == 1 || LooksLikePositions(tensor)))))
        return LaterPositions(dims, tensor, step);
    }
    // A vector of integers without tokens more often holds sizes than data.
    if (!may_change || (!has_tokens && tensor.rank() < 2 && !IsFloat(tensor.dtype())))
      return tensor;
    const DrawTensor draw = LooksLikeAMask(tensor) ? nullptr : ElementsLike(tensor);
    return draw ? draw(dims, rng) : ContinuedTo(dims, tensor);
  }

  const Graph& graph_;
  const Prompt& prompt_;
  // These are the places of the tensors that no output feeds.
  std::vector<size_t> unfed_;
  std::set<std::string> cache_symbols_;
  // Both are 0 for a state that does not grow, such as a recurrent layer's.
  int64_t past_ = 0;
  int64_t tokens_ = 0;
  // It is empty if the tokens' axis has no name, and absent if that axis is not open.
  std::optional<std::string> token_symbol_;
};

}  // namespace

std::vector<FedInput> ResolveFeedRules(const FeedRules& rules, const Graph& graph) {
  for (const auto& [input, output] : rules) {
    if (input.find('*') != std::string::npos) continue;
    if (std::ranges::count(graph.inputs, input) == 0)
      throw InvalidInput("--feeds: ", UnknownName("input", input, graph.inputs));
    if (std::ranges::count(graph.outputs, output) == 0)
      throw InvalidInput("--feeds: ", UnknownName("output", output, graph.outputs));
  }
  std::vector<FedInput> fed;
  for (size_t i = 0; i < graph.inputs.size(); ++i) {
    for (const FeedRule& rule : rules) {
      const auto output = std::ranges::find(graph.outputs, OutputFor(graph.inputs[i], rule));
      if (output == graph.outputs.end()) continue;
      fed.push_back({i, static_cast<size_t>(output - graph.outputs.begin())});
      break;
    }
  }
  if (fed.empty())
    throw InvalidInput("--steps: no output feeds an input; name them with --feeds=INPUT=OUTPUT");
  return fed;
}

std::vector<std::vector<Value>> DecodingSteps(const Graph& graph, const std::vector<FedInput>& fed,
                                              const Prompt& prompt, int64_t count, Rng& rng) {
  const StepMaker maker(graph, fed, prompt);
  std::vector<std::vector<Value>> steps;
  for (int64_t step = 0; step < count; ++step) steps.push_back(maker.Step(step, rng));
  return steps;
}

}  // namespace assay
