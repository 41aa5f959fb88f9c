#include "assay/checker/values.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "assay/backends/reference/interpreter.h"
#include "assay/base/error.h"
#include "assay/base/text.h"
#include "assay/checker/compare.h"
#include "assay/checker/figures.h"
#include "assay/checker/graph_judge.h"
#include "assay/checker/shared_cache.h"
#include "assay/ir/float_format.h"
#include "assay/onnx/randomness.h"
#include "assay/plugin/arithmetic.h"

namespace assay {
namespace {

ToleranceRule RuleFor(const Evidence& evidence, const Options& options) {
  for (const char* key : {"rtol", "atol", "ulps"}) {
    const double bound = options.GetDouble(key, 0);
    if (!std::isfinite(bound) || bound < 0)
      throw InvalidInput("option ", key, " must be a number, 0 or more");
  }
  return [&](const Tensor& expected) {
    const Tolerance own = options.Has("ulps")    ? Ulps(options.GetDouble("ulps", 0))
                          : evidence.tolerance   ? *evidence.tolerance
                          : evidence.from_oracle ? OracleTolerance(expected)
                                                 : Tolerance();
    return Tolerance{options.GetDouble("rtol", own.rtol), options.GetDouble("atol", own.atol),
                     own.ulps};
  };
}

bool HasOwnTolerance(const Evidence& evidence, const Options& options) {
  return evidence.tolerance || options.Has("rtol") || options.Has("atol") || options.Has("ulps");
}

bool AllAgree(const std::vector<Value>& expected, const std::vector<Value>& actual,
              const ToleranceRule& rule) {
  return std::ranges::equal(
      expected, actual, [&](const Value& a, const Value& b) { return !FindMismatch(a, b, rule); });
}

bool HaveSameTypes(const std::vector<Value>& a, std::span<const Value> b) {
  return std::ranges::equal(a, b.first(std::min(a.size(), b.size())),
                            [](const Value& x, const Value& y) { return TypeOf(x) == TypeOf(y); });
}

// Whether the backend's shapes differ from the stored ones, and rounding alone can give both.
bool RoundingExplainsShapes(const Evidence& evidence) {
  if (!evidence.run_rounded || HaveSameTypes(*evidence.expected, evidence.actual)) return false;
  // Among these samples, each choice is made both ways.
  constexpr int kSamples = 4;
  bool stored = false;
  bool actual = false;
  for (int sample = 0; sample < kSamples; ++sample) {
    const std::vector<Value> outputs = evidence.run_rounded(sample, evidence.arithmetic);
    stored |= HaveSameTypes(*evidence.expected, outputs);
    actual |= HaveSameTypes(evidence.actual, outputs);
  }
  return stored && actual;
}

std::string SourceOf(const Evidence& evidence) {
  return evidence.from_oracle ? "the oracle" : "the stored outputs";
}

// Returns a verdict with figures, whose bound is the relative part of the tolerance.
Verdict JudgeByTolerance(const Evidence& evidence, const Options& options) {
  const ToleranceRule rule = RuleFor(evidence, options);
  const std::vector<std::string>& names = evidence.model.graph().outputs;
  Verdict verdict{Verdict::kPass};
  std::vector<std::string> faults;
  for (size_t i = 0; i < names.size(); ++i) {
    const Value& expected = evidence.expected.value()[i];
    if (const auto fault = FindMismatch(expected, evidence.actual[i], rule))
      faults.push_back(StrCat("output '", names[i], "': ", *fault));
    Accuracy& figures =
        verdict.accuracy.emplace_back(MeasureAccuracy(expected, evidence.actual[i]));
    figures.value = names[i];
    figures.bound = 0;
    for (const Tensor& tensor : TensorsOf(expected)) {
      if (!IsFloat(tensor.dtype())) continue;
      const Tolerance own = rule(tensor);
      figures.bound = std::max(figures.bound, own.rtol + own.ulps * Epsilon(tensor.dtype()) +
                                                  own.atol / ElementScale(tensor)(0));
    }
  }
  if (faults.empty()) return verdict;
  verdict.kind = Verdict::kFail;
  verdict.message = ListFaults(std::move(faults), SourceOf(evidence));
  return verdict;
}

// A stated tolerance has failed the cell. Stored outputs can be wrong too, so this says what the
// oracle thinks.
Verdict WeighSecondOpinion(const Evidence& evidence, const Options& options, Verdict failure) {
  const std::vector<Value>& exact = evidence.second_opinion.value();
  // The stored outputs are then only one of the right answers, so the oracle judges instead.
  if (RoundingExplainsShapes(evidence)) {
    if (!HaveSameTypes(exact, evidence.actual)) {
      return {Verdict::kInconclusive, "rounding alone changes the shape of its outputs",
              Verdict::kNotOpen};
    }
    Evidence by_oracle = evidence;
    by_oracle.expected = std::exchange(by_oracle.second_opinion, std::nullopt);
    by_oracle.from_oracle = true;
    return CheckValues(by_oracle, options);
  }
  const ToleranceRule rule = RuleFor(evidence, options);
  if (AllAgree(evidence.expected.value(), exact, rule)) {
    failure.message += "\nthe oracle agrees with the stored outputs";
  } else {
    failure.message += AllAgree(exact, evidence.actual, rule)
                           ? "\nthe oracle agrees with the backend, so suspect the stored outputs"
                           : "\nthe oracle agrees with neither";
  }
  return failure;
}

// The expected outputs are stored or come from another compiler, so both sides may be off by
// rounding. Each is held to the exact result. Where the expected outputs are farther from that than
// rounding explains, they say something else than the reference does, and they decide.
Verdict JudgeBothSides(const Evidence& evidence, const Options& options, const Part& whole,
                       const std::string& arithmetic, Host& host) {
  const std::vector<Value>& expected = evidence.expected.value();
  const std::vector<Value>& exact = whole.exact.value();
  const std::string source = SourceOf(evidence);
  const std::string referee = evidence.from_oracle ? "the reference backend" : "the oracle";
  Verdict verdict =
      JudgeGraph(whole, evidence.actual, evidence.run_graph, arithmetic, referee, host);
  Verdict fixed = JudgeByTolerance(evidence, options);
  if (fixed.kind == Verdict::kPass && verdict.kind != Verdict::kFail)
    return verdict.kind == Verdict::kPass ? verdict : fixed;

  const ToleranceRule rule = RuleFor(evidence, options);
  const bool expects_right_answer =
      !std::ranges::equal(exact, expected, SameForm)
          ? RoundingExplainsShapes(evidence)
          : AllAgree(exact, expected, rule) ||
                JudgeGraph(whole, expected, nullptr, arithmetic, "", host).kind != Verdict::kFail;
  if (expects_right_answer) {
    // Stored outputs settle what ONNX leaves unspecified.
    if (verdict.openness == Verdict::kUnspecified && !evidence.from_oracle) verdict = fixed;
    if (verdict.kind == Verdict::kPass && verdict.message.empty() && !evidence.from_oracle &&
        !AllAgree(expected, exact, rule)) {
      verdict.message =
          "it matches the oracle; the stored outputs are too noisy for ONNX's tolerance, and "
          "reject the exact result as well";
    }
    if (verdict.kind == Verdict::kFail)
      verdict.message += StrCat("\n", referee, " agrees with ", source);
    return verdict;
  }
  if (fixed.kind == Verdict::kPass) {
    fixed.message =
        StrCat("it agrees with ", source, ", but ", referee,
               " agrees with neither: ", verdict.message.substr(0, verdict.message.find('\n')));
  } else if (verdict.kind == Verdict::kPass) {
    fixed.message += StrCat("\n", referee, " agrees with the backend, so suspect ", source);
  } else {
    fixed.message += StrCat("\n", referee, " agrees with neither");
  }
  return fixed;
}

// Returns nothing if the reference interpreter cannot run the graph.
std::optional<Verdict> JudgeByRounding(const Evidence& evidence, const Options& options) {
  const std::string arithmetic = evidence.arithmetic + " " + options.GetString("arithmetic", "");
  Host host(evidence.host);
  Part whole{evidence.model.graph(), evidence.inputs};
  if (evidence.from_oracle && evidence.run_rounded) {
    whole.exact = evidence.expected;
    whole.run_rounded = evidence.run_rounded;
    return JudgeGraph(whole, evidence.actual, evidence.run_graph, arithmetic, "the oracle", host);
  }
  try {
    whole.exact =
        reference::Interpreter(whole.graph, host).RunSliced(whole.inputs, host, {}, nullptr);
  } catch (const Error& error) {
    host.Log(LogLevel::kDebug, "values", error.what());
    return std::nullopt;
  }
  return JudgeBothSides(evidence, options, whole, arithmetic, host);
}

Verdict JudgeValues(const Evidence& evidence, const Options& options) {
  if (!HasOwnTolerance(evidence, options)) {
    if (std::optional<Verdict> verdict = JudgeByRounding(evidence, options)) return *verdict;
  }
  const Verdict verdict = JudgeByTolerance(evidence, options);
  return verdict.kind == Verdict::kFail && evidence.second_opinion
             ? WeighSecondOpinion(evidence, options, verdict)
             : verdict;
}

// Returns the evidence on just these outputs.
Evidence AboutOutputs(Evidence evidence, const std::vector<size_t>& outputs) {
  const auto keep = [&](auto& list) {
    auto all = std::exchange(list, {});
    for (const size_t index : outputs) list.push_back(std::move(all[index]));
  };
  Graph graph = evidence.model.graph();
  const size_t count = graph.outputs.size();
  keep(graph.outputs);
  keep(evidence.actual);
  keep(evidence.expected.value());
  evidence.model = std::move(graph);
  evidence.second_opinion.reset();
  if (!evidence.run_rounded) return evidence;
  evidence.run_rounded = [=, run = evidence.run_rounded](int sample,
                                                         const std::string& arithmetic) {
    const std::vector<Value> all = run(sample, arithmetic);
    std::vector<Value> kept;
    for (size_t start = 0; start + count <= all.size(); start += count) {
      for (const size_t index : outputs) kept.push_back(all[start + index]);
    }
    return kept;
  };
  return evidence;
}

}  // namespace

Verdict CheckValues(const Evidence& evidence, const Options& options) {
  // Mistakes in the options are refused even where nothing differs.
  RuleFor(evidence, options);
  ParseArithmetic(evidence.arithmetic + " " + options.GetString("arithmetic", ""));
  const Graph& graph = evidence.model.graph();
  if (evidence.actual.size() != graph.outputs.size()) {
    return {Verdict::kFail, StrCat("expected ", Counted(std::ssize(graph.outputs), "output"),
                                   ", actual ", evidence.actual.size())};
  }
  if (evidence.expected && evidence.expected->size() != graph.outputs.size()) {
    throw InvalidInput("there are ", evidence.expected->size(), " expected values for ",
                       Counted(std::ssize(graph.outputs), "output"));
  }
  if (graph.outputs.empty()) return {Verdict::kInconclusive, "the graph has no outputs"};
  const std::map<std::string, std::string> random =
      RandomValues(graph, NamedInputs(graph, evidence.inputs));
  std::vector<size_t> comparable;
  for (size_t i = 0; evidence.expected && i < graph.outputs.size(); ++i) {
    if (!random.contains(graph.outputs[i])) comparable.push_back(i);
  }
  if (comparable.size() == graph.outputs.size())
    return JudgeValues(WithUnusedCacheRowsCleared(evidence), options);

  Verdict verdict =
      comparable.empty()
          ? Verdict{Verdict::kPass}
          : JudgeValues(WithUnusedCacheRowsCleared(AboutOutputs(evidence, comparable)), options);
  std::vector<std::string> faults;
  for (size_t i = 0; i < graph.outputs.size(); ++i) {
    const std::string& name = graph.outputs[i];
    if (std::ranges::binary_search(comparable, i)) continue;
    if (!Conforms(evidence.actual[i], graph.TypeOf(name))) {
      faults.push_back(StrCat("output '", name, "': declared as ", graph.TypeOf(name), ", actual ",
                              TypeOf(evidence.actual[i])));
    } else if (random.contains(name)) {
      AddDoubt({Verdict::kInconclusive,
                StrCat("output '", name, "' depends on the random draws of ", random.at(name)),
                Verdict::kRandom},
               verdict);
    } else {
      AddDoubt({Verdict::kInconclusive, "there are no outputs to compare with"}, verdict);
    }
  }
  if (faults.empty() || verdict.kind == Verdict::kFail) return verdict;
  return {Verdict::kFail, ListFaults(std::move(faults), "")};
}

ComponentInfo ValuesInfo() {
  return {.name = "values",
          .summary = "Compares values, shapes and types with the stored outputs or the oracle's",
          .options = {
              {"rtol", "relative tolerance for floats, in place of the case's"},
              {"atol", "absolute tolerance for floats, in place of the case's"},
              {"ulps", "tolerance for floats in units in the last place, in place of the case's"},
              {"arithmetic", "how loose the backend may be, such as float32=float16+Exp=8"}}};
}

}  // namespace assay
