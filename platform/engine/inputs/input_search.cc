#include "assay/engine/inputs/input_search.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "assay/base/str_cat.h"
#include "assay/engine/inputs/input_dependence.h"
#include "assay/engine/inputs/variety.h"
#include "assay/onnx/randomness.h"

namespace assay {
namespace {

constexpr int kFewestAttempts = 10;
constexpr int kMostAttempts = 128;
// An output that already varies a little is not worth the whole search.
constexpr int kAttemptsForLittleVariety = 16;

// A large model gets fewer attempts. A limit of time would make the inputs differ by machine.
int AttemptsFor(const Graph& graph, const OracleRun& run) {
  constexpr int64_t kElementsInAll = 1 << 25;
  constexpr int64_t kElementsForANode = 1 << 10;
  int64_t elements = 1 + kElementsForANode * std::ssize(graph.nodes);
  for (const auto& [name, constant] : graph.constants) elements += constant.size();
  for (const std::vector<Value>* values : {&run.inputs, &run.outputs}) {
    for (const Value& value : *values) elements += value.is_tensor() ? value.tensor().size() : 0;
  }
  return static_cast<int>(
      std::clamp<int64_t>(kElementsInAll / elements, kFewestAttempts, kMostAttempts));
}

// The indices of the outputs that other inputs might improve.
struct SearchedOutputs {
  std::vector<size_t> all;
  // These are rightly one constant, but may be empty or NaN. A finite element is all they need.
  std::set<size_t> constant;
};

SearchedOutputs OutputsToImprove(const Graph& graph, const std::vector<bool>& faked,
                                 const OracleRun& run, Host& host) {
  const std::vector<Dependence> dependences = FindInputDependence(graph, run.inputs, faked, host);
  const auto random = RandomValues(graph, NamedInputs(graph, run.inputs));
  SearchedOutputs outputs;
  for (size_t i = 0; i < graph.outputs.size(); ++i) {
    const Value& output = run.outputs[i];
    const Dependence& varies = dependences[i];
    const bool empty = output.is_tensor() ? output.tensor().size() == 0
                                          : output.is_none() || output.sequence().empty();
    const bool may_improve =
        empty ? varies.shape : varies.elements || (varies.nan && Variety(output).has_nan());
    if (!may_improve || random.contains(graph.outputs[i])) continue;
    outputs.all.push_back(i);
    if (!varies.elements) outputs.constant.insert(i);
  }
  return outputs;
}

// Returns nothing unless the value is one finite number.
std::optional<double> OnlyNumber(const Value& value) {
  if (!value.is_tensor() || value.tensor().size() != 1) return std::nullopt;
  const Tensor& tensor = value.tensor();
  if (!IsFloat(tensor.dtype()) && !IsInteger(tensor.dtype())) return std::nullopt;
  return std::isfinite(tensor.GetDouble(0)) ? std::optional(tensor.GetDouble(0)) : std::nullopt;
}

// Whether the value is one number such as 3.71, and not the 0 or 1 of a saturated activation.
bool IsOneFraction(const Value& value) {
  const double number = OnlyNumber(value).value_or(0);
  return std::fabs(number - std::round(number)) > 1e-3;
}

// The runs that are kept so far, and how much they make each output vary together.
class KeptRuns {
 public:
  KeptRuns(OracleRun first, SearchedOutputs outputs, const Attempt& attempt)
      : outputs_(std::move(outputs.all)),
        constant_outputs_(std::move(outputs.constant)),
        attempt_(attempt) {
    Append(std::move(first), 0);
    const auto grade = [&](size_t output) { return GradeOf(output); };
    keeps_first_ = std::ranges::count(outputs_, Variety::kNotFinite, grade) == 0 ||
                   std::ranges::count(outputs_, Variety::kEnough, grade) > 0;
  }

  // Makes the attempt, and keeps its run if some output varies more with it.
  void Try(int number) {
    std::optional<OracleRun> run = attempt_(number, /*redraw=*/false);
    if (!run) return;
    had_other_inputs_ = true;
    Append(std::move(*run), number);
    if (DropIfNeedless(runs_.size() - 1)) return;
    for (size_t i = runs_.size() - 1; i-- > (keeps_first_ ? 1 : 0);) DropIfNeedless(i);
  }

  // A faker may have only one set of inputs. Nothing then suggests that a single number is stuck,
  // unless it is 0.
  void AcceptSingleNumbersIfInputsAreFixed() {
    if (had_other_inputs_) return;
    std::erase_if(outputs_, [&](size_t output) {
      return OnlyNumber(runs_[0].outputs[output]).value_or(0) != 0;
    });
  }

  // Returns the first of the outputs that vary least, unless all vary enough.
  std::optional<size_t> WorstOutput() const {
    const auto grade = [&](size_t output) { return GradeOf(output); };
    const auto worst = std::ranges::min_element(outputs_, {}, grade);
    if (worst == outputs_.end() || grade(*worst) == Variety::kEnough) return std::nullopt;
    return *worst;
  }

  Variety VarietyOf(size_t output, std::optional<size_t> without_run = std::nullopt) const {
    Variety variety;
    for (size_t i = 0; i < runs_.size(); ++i) {
      if (i != without_run) variety.Merge(varieties_[i][output]);
    }
    return variety;
  }

  // The latest comes first, since it is the likeliest to show a fault.
  std::vector<OracleRun> runs() const { return {runs_.rbegin(), runs_.rend()}; }

 private:
  Variety::Grade GradeOf(size_t output, std::optional<size_t> without_run = std::nullopt) const {
    const Variety::Grade grade = VarietyOf(output, without_run).grade();
    return grade != Variety::kNotFinite && constant_outputs_.contains(output) ? Variety::kEnough
                                                                              : grade;
  }

  void Append(OracleRun run, int number) {
    std::vector<Variety>& varieties =
        varieties_.emplace_back(run.outputs.begin(), run.outputs.end());
    // A single number is a real result if a redraw changes it. The backend need not run the redraw.
    const auto is_single = [&](size_t output) { return IsOneFraction(run.outputs[output]); };
    if (std::ranges::any_of(outputs_, is_single)) {
      const std::optional<OracleRun> redrawn = attempt_(number, /*redraw=*/true);
      for (const size_t output : outputs_) {
        if (redrawn && is_single(output))
          varieties[output].Merge(Variety(redrawn->outputs[output]));
      }
    }
    runs_.push_back(std::move(run));
  }

  bool DropIfNeedless(size_t run) {
    const auto needs_it = [&](size_t output) { return GradeOf(output, run) < GradeOf(output); };
    if (std::ranges::any_of(outputs_, needs_it)) return false;
    runs_.erase(runs_.begin() + run);
    varieties_.erase(varieties_.begin() + run);
    return true;
  }

  std::vector<size_t> outputs_;
  std::set<size_t> constant_outputs_;
  const Attempt& attempt_;
  std::vector<OracleRun> runs_;
  // By run, and then by output.
  std::vector<std::vector<Variety>> varieties_;
  // The usual inputs stay, since a backend can be wrong on them too, unless they only give NaN.
  bool keeps_first_ = false;
  bool had_other_inputs_ = false;
};

}  // namespace

std::optional<ChosenInputs> SearchInputs(const Graph& graph, const std::vector<bool>& faked,
                                         const OracleRun& first, const Attempt& attempt,
                                         Host& host) {
  const auto varies = [](const Value& output) {
    return Variety(output).grade() == Variety::kEnough;
  };
  if (first.outputs.size() != graph.outputs.size() || std::ranges::all_of(first.outputs, varies))
    return std::nullopt;

  KeptRuns kept(first, OutputsToImprove(graph, faked, first, host), attempt);
  const int attempts = AttemptsFor(graph, first);
  for (int number = 1; const std::optional<size_t> worst = kept.WorstOutput(); ++number) {
    const bool varies_a_little = kept.VarietyOf(*worst).grade() == Variety::kLittle;
    if (varies_a_little && number > std::min(attempts, kAttemptsForLittleVariety)) break;
    if (number > attempts) {
      return ChosenInputs{kept.runs(),
                          StrCat("the faked inputs make output '", graph.outputs[*worst], "' ",
                                 kept.VarietyOf(*worst).Describe(), ", so a match proves nothing")};
    }
    kept.Try(number);
    if (number == attempts) kept.AcceptSingleNumbersIfInputsAreFixed();
  }
  return ChosenInputs{kept.runs()};
}

}  // namespace assay
