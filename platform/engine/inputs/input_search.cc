#include "assay/engine/inputs/input_search.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "assay/base/str_cat.h"
#include "assay/engine/inputs/input_dependence.h"
#include "assay/engine/inputs/variety.h"
#include "assay/ir/edges.h"
#include "assay/onnx/randomness.h"

namespace assay {
namespace {

constexpr int kFewestAttempts = 10;
constexpr int kMostAttempts = 128;
// An output that already varies a little is not worth the whole search.
constexpr int kAttemptsForLittleVariety = 16;

// A large model gets fewer attempts. A limit of time would make the inputs differ by machine.
constexpr int64_t kElementsInAllAttempts = 1 << 25;

// Estimates the cost of one run, in elements.
int64_t CostOf(const Graph& graph, const OracleRun& run) {
  constexpr int64_t kElementsForANode = 1 << 10;
  int64_t elements = 1 + kElementsForANode * std::ssize(graph.nodes);
  for (const auto& [name, constant] : graph.constants) elements += constant.size();
  for (const std::vector<Value>* values : {&run.inputs, &run.outputs}) {
    for (const Value& value : *values) elements += value.is_tensor() ? value.tensor().size() : 0;
  }
  return elements;
}

// Returns the first few nodes, which read at most `budget` elements of weights. Inputs in a wrong
// range mostly get stuck there. The outputs are the values that none of these nodes reads.
Graph StartOf(const Graph& graph, int64_t budget) {
  Graph start = graph;
  start.nodes.clear();
  start.outputs.clear();
  start.constants.clear();
  size_t steps_left = std::max<size_t>(4, graph.nodes.size() / 16);
  for (const Node& node : graph.nodes) {
    for (const std::string& name : node.inputs)
      budget -= graph.constants.contains(name) ? graph.constants.at(name).size() : 0;
    if (budget < 0 || steps_left == 0 || !SubgraphsOf(node).empty()) break;
    steps_left -= node.has_input(0) && !graph.constants.contains(node.inputs[0]) ? 1 : 0;
    for (const std::string& name : node.inputs) {
      std::erase(start.outputs, name);
      if (graph.constants.contains(name)) start.constants[name] = graph.constants.at(name);
    }
    if (node.has_output(0)) start.outputs.push_back(node.outputs[0]);
    start.nodes.push_back(node);
  }
  return start;
}

// Whether an output with different elements may still be stuck, as Relu(x - 50) + bias is. That
// takes a node that can be flat, and something beside the faked inputs to make the elements differ.
bool MayBeStuck(const Graph& graph, const std::vector<bool>& faked) {
  const auto is_a_scalar = [](const auto& constant) { return constant.second.size() == 1; };
  return !std::ranges::all_of(graph.nodes, IsLinear) &&
         (graph.nodes.size() > 1 || !SubgraphsOf(graph.nodes[0]).empty() ||
          std::ranges::count(faked, false) > 0 ||
          !std::ranges::all_of(graph.constants, is_a_scalar));
}

// What other inputs must do for an output.
struct Goal {
  size_t output = 0;
  // If it is false, a finite element is all that the output needs.
  bool must_vary = true;
  // If a redraw hardly changed the output, this is its first value.
  const Value* stuck = nullptr;
};

// Returns the goals that other inputs might reach. An output that is rightly one constant may still
// be empty or NaN.
std::vector<Goal> ReachableGoals(const std::vector<Goal>& goals, const Graph& graph,
                                 const std::vector<bool>& faked, const OracleRun& run, Host& host) {
  const std::vector<Dependence> dependences = FindInputDependence(graph, run.inputs, faked, host);
  const auto random = RandomValues(graph, NamedInputs(graph, run.inputs));
  std::vector<Goal> reachable;
  for (const Goal& goal : goals) {
    const Value& value = run.outputs[goal.output];
    const Dependence& varies = dependences[goal.output];
    const bool empty = value.is_tensor() ? value.tensor().size() == 0
                                         : value.is_none() || value.sequence().empty();
    const bool may_improve =
        empty ? varies.shape : varies.elements || (varies.nan && Variety(value).has_nan());
    if (may_improve && !random.contains(graph.outputs[goal.output]))
      reachable.push_back({goal.output, goal.must_vary && varies.elements, goal.stuck});
  }
  return reachable;
}

bool IsFinite(const Value& value) {
  const Variety variety(value);
  return !variety.has_nan() && !variety.has_infinity();
}

// Whether the run took a finite output out of its type's range. The order of a sum or a product
// then decides which elements are infinite, NaN or even 0, so a correct backend may differ.
bool Overflows(const OracleRun& run, const OracleRun& first) {
  // A graph that tests for NaN gets such inputs on purpose.
  if (!std::ranges::all_of(run.inputs, IsFinite)) return false;
  for (size_t i = 0; i < run.outputs.size(); ++i) {
    const Variety now(run.outputs[i]);
    const Variety before(first.outputs[i]);
    if (now.has_infinity() && now.has_nan() && !(before.has_infinity() && before.has_nan()))
      return true;
    if (before.grade() != Variety::kEnough && IsFinite(first.outputs[i]) &&
        !IsFinite(run.outputs[i]))
      return true;
  }
  return false;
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
  KeptRuns(const OracleRun& first, std::vector<Goal> goals) : goals_(std::move(goals)) {
    Append(first);
    const auto grade = [&](const Goal& goal) { return GradeOf(goal); };
    keeps_first_ = std::ranges::count(goals_, Variety::kNotFinite, grade) == 0 ||
                   std::ranges::count(goals_, Variety::kEnough, grade) > 0;
  }

  // Keeps the run if some output varies more with it.
  void Offer(const OracleRun& run) {
    Append(run);
    if (DropIfNeedless(runs_.size() - 1)) return;
    for (size_t i = runs_.size() - 1; i-- > (keeps_first_ ? 1 : 0);) DropIfNeedless(i);
  }

  // Takes each output that is one number other than 0 as it is.
  void AcceptSingleNumbers() {
    for (Goal& goal : goals_)
      goal.must_vary &= OnlyNumber(runs_[0].outputs[goal.output]).value_or(0) == 0;
  }

  // Returns the first of the outputs that vary least, unless all vary enough.
  std::optional<size_t> WorstOutput() const {
    const auto grade = [&](const Goal& goal) { return GradeOf(goal); };
    const auto worst = std::ranges::min_element(goals_, {}, grade);
    if (worst == goals_.end() || grade(*worst) == Variety::kEnough) return std::nullopt;
    return worst->output;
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
  Variety::Grade GradeOf(const Goal& goal, std::optional<size_t> without_run = std::nullopt) const {
    const Variety::Grade grade = VarietyOf(goal.output, without_run).grade();
    return grade == Variety::kNotFinite || goal.must_vary ? grade : Variety::kEnough;
  }

  void Append(const OracleRun& run) {
    runs_.push_back(run);
    std::vector<Variety>& varieties = varieties_.emplace_back(run.outputs.size());
    for (const Goal& goal : goals_)
      varieties[goal.output] = Variety(run.outputs[goal.output], goal.stuck);
  }

  bool DropIfNeedless(size_t run) {
    const auto needs_it = [&](const Goal& goal) { return GradeOf(goal, run) < GradeOf(goal); };
    if (std::ranges::any_of(goals_, needs_it)) return false;
    runs_.erase(runs_.begin() + run);
    varieties_.erase(varieties_.begin() + run);
    return true;
  }

  std::vector<Goal> goals_;
  std::vector<OracleRun> runs_;
  // By run, and then by output.
  std::vector<std::vector<Variety>> varieties_;
  // The usual inputs stay, since a backend can be wrong on them too, unless they only give NaN.
  bool keeps_first_ = false;
};

}  // namespace

std::optional<ChosenInputs> SearchInputs(const Graph& graph, const std::vector<bool>& faked,
                                         const OracleRun& first, const Attempt& attempt, Host& host,
                                         const RedrawChanges& redraw_changes) {
  if (first.outputs.size() != graph.outputs.size()) return std::nullopt;
  const int64_t cost = CostOf(graph, first);
  const auto attempts = static_cast<int>(
      std::clamp<int64_t>(kElementsInAllAttempts / cost, kFewestAttempts, kMostAttempts));
  std::vector<Variety::Grade> grades;
  for (const Value& output : first.outputs) grades.push_back(Variety(output).grade());
  const auto differs = [](Variety::Grade grade) { return grade > Variety::kConstant; };

  // An output that looks like a real result is one if a redraw changes it. No backend runs that.
  std::optional<OracleRun> redrawn;
  if (std::ranges::any_of(first.outputs, IsOneFraction) ||
      (std::ranges::any_of(grades, differs) && MayBeStuck(graph, faked) &&
       !(attempts == kFewestAttempts && redraw_changes &&
         redraw_changes(StartOf(graph, cost / 8)))))
    redrawn = attempt(0, /*redraw=*/true);
  std::vector<Goal> goals;
  for (size_t i = 0; i < grades.size(); ++i) {
    Goal& goal = goals.emplace_back(Goal{i});
    const Value& value = first.outputs[i];
    if (!redrawn || !(differs(grades[i]) || IsOneFraction(value))) continue;
    if (GradeOfChange(value, redrawn->outputs[i]) != Variety::kEnough) {
      goal.stuck = &value;
      grades[i] = Variety::kConstant;
    } else if (IsOneFraction(value)) {
      goal.must_vary = false;
    }
  }
  if (std::ranges::count(grades, Variety::kEnough) == std::ssize(grades)) return std::nullopt;

  KeptRuns kept(first, ReachableGoals(goals, graph, faked, first, host));
  bool had_other_inputs = false;
  for (int number = 1; const std::optional<size_t> worst = kept.WorstOutput(); ++number) {
    const bool varies_a_little = kept.VarietyOf(*worst).grade() == Variety::kLittle;
    if (varies_a_little && number > std::min(attempts, kAttemptsForLittleVariety)) break;
    if (number > attempts) {
      return ChosenInputs{kept.runs(),
                          StrCat("the faked inputs make output '", graph.outputs[*worst], "' ",
                                 kept.VarietyOf(*worst).Describe(), ", so a match proves nothing")};
    }
    const std::optional<OracleRun> run = attempt(number, /*redraw=*/false);
    had_other_inputs |= run.has_value();
    if (run && !Overflows(*run, first)) kept.Offer(*run);
    // A faker may have only one set of inputs. Nothing then suggests that a number is stuck.
    if (number == attempts && !had_other_inputs) kept.AcceptSingleNumbers();
  }
  return ChosenInputs{kept.runs()};
}

}  // namespace assay
