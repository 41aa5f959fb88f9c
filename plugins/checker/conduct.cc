#include "assay/checker/conduct.h"

#include "assay/base/error.h"
#include "assay/checker/compare.h"
#include "assay/onnx/inference.h"
#include "assay/onnx/randomness.h"

namespace assay {
namespace {

std::optional<std::string> FindAnyChange(const Value& before, const Value& after) {
  if (before == after) return std::nullopt;
  return FindMismatch(before, after, [](const Tensor&) { return Tolerance{0, 0}; })
      .value_or("the sign of a zero, or the bits of a NaN, changed");
}

std::optional<Verdict> WrongCount(const Evidence& evidence, const std::vector<Value>& outputs) {
  const size_t expected = evidence.model.graph().outputs.size();
  if (outputs.size() == expected) return std::nullopt;
  return Verdict{Verdict::kFail,
                 StrCat("there are ", outputs.size(), " outputs instead of ", expected)};
}

}  // namespace

Verdict CheckTypes(const Evidence& evidence, const Options& /*options*/) {
  if (const auto verdict = WrongCount(evidence, evidence.actual)) return *verdict;
  Graph graph = evidence.model.graph();
  for (size_t i = 0; i < graph.inputs.size(); ++i) {
    // As constants, their values count too: a Reshape's shape, say.
    const Value& input = evidence.inputs.at(i);
    if (input.is_tensor() && graph.TypeOf(graph.inputs[i]).is_tensor())
      graph.constants[graph.inputs[i]] = input.tensor();
  }
  try {
    Host host(evidence.host);
    InferTypes(graph, host);
  } catch (const Error& error) {
    return {Verdict::kInconclusive, StrCat("inference fails for these inputs: ", error.what())};
  }
  for (size_t i = 0; i < graph.outputs.size(); ++i) {
    const Type inferred = graph.TypeOf(graph.outputs[i]);
    if (Conforms(evidence.actual[i], inferred)) continue;
    return {Verdict::kFail, StrCat("output '", graph.outputs[i], "': inferred as ", inferred,
                                   ", actual ", TypeOf(evidence.actual[i]))};
  }
  return {Verdict::kPass};
}

Verdict CheckRepeatable(const Evidence& evidence, const Options& /*options*/) {
  if (!evidence.run_again) throw InvalidInput("the model cannot be run again here");
  const std::vector<Value> second = evidence.run_again(evidence.inputs);
  for (const std::vector<Value>* outputs : {&evidence.actual, &second}) {
    if (const auto verdict = WrongCount(evidence, *outputs)) return *verdict;
  }
  const Graph& graph = evidence.model.graph();
  const std::map<std::string, std::string> random =
      RandomValues(graph, NamedInputs(graph, evidence.inputs));
  for (size_t i = 0; i < graph.outputs.size(); ++i) {
    if (random.contains(graph.outputs[i])) continue;
    if (const auto change = FindAnyChange(evidence.actual[i], second[i])) {
      return {Verdict::kFail,
              StrCat("output '", graph.outputs[i], "' differs on a second run: ", *change)};
    }
  }
  return {Verdict::kPass};
}

Verdict CheckInputsUnchanged(const Evidence& evidence, const Options& /*options*/) {
  for (size_t i = 0; i < evidence.inputs.size(); ++i) {
    if (const auto change = FindAnyChange(evidence.inputs[i], evidence.inputs_after.at(i))) {
      return {Verdict::kFail, StrCat("the run changed input '", evidence.model.graph().inputs.at(i),
                                     "': ", *change)};
    }
  }
  return {Verdict::kPass};
}

Verdict CheckQuietLog(const Evidence& evidence, const Options& options) {
  const LogLevel lowest = ParseLogLevel(options.GetString("level", "error"));
  // The evidence has nothing lower.
  if (lowest < LogLevel::kWarning) throw InvalidInput("option level must be error or warning");
  for (const LogRecord& record : evidence.log) {
    if (record.level >= lowest)
      return {Verdict::kFail,
              StrCat("the log has: ", record.level, " [", record.source, "] ", record.message)};
  }
  return {Verdict::kPass};
}

}  // namespace assay
