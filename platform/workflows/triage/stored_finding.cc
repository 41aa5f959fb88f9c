#include "assay/workflows/triage/stored_finding.h"

#include <algorithm>

#include "assay/base/error.h"
#include "assay/base/text.h"
#include "assay/results/cause/cause.h"
#include "assay/workflows/triage/test_source.h"

namespace assay {
namespace {

// The text keeps an input's declared type, symbols and all, and has its value under another name.
constexpr char kValueSuffix[] = "_value";

}  // namespace

KnownFinding FindingOf(const std::string& id, const Cause& cause, const Triage& triage) {
  constexpr size_t kLongestModel = 1 << 16;
  constexpr size_t kLongestReason = 200;
  const Case& data = *triage.reduced.data;
  const std::string_view message = CauseOf(triage.reduced.result);
  const std::string headline = OneLine(message.substr(0, message.find('\n')));
  KnownFinding finding{.id = id,
                       .cause = cause,
                       .reason = cause.error.empty() ? StrCat(cause.status, ": ",
                                                              Shortened(headline, kLongestReason))
                                                     : Shortened(cause.error, kLongestReason),
                       .levels = triage.fails_at};
  Graph graph = data.model.graph();
  const ValueSets inputs = InputSetsOf(data);
  if (inputs.size() != 1 || !triage.repeats) return finding;
  for (size_t i = 0; i < graph.inputs.size(); ++i) {
    if (!inputs[0][i].is_tensor() ||
        !graph.constants.emplace(graph.inputs[i] + kValueSuffix, inputs[0][i].tensor()).second)
      return finding;
  }
  const std::string text = ReadableText(graph);
  if (text.size() <= kLongestModel) finding.model = text;
  return finding;
}

CasePtr CaseOfFinding(const KnownFinding& finding) {
  if (finding.model.empty()) return nullptr;
  try {
    Graph graph = Model::FromText(finding.model).graph();
    std::vector<Value> inputs;
    for (const std::string& name : graph.inputs) {
      const auto constant = graph.constants.extract(name + kValueSuffix);
      if (!constant) throw InvalidInput("it lacks the constant '", name, kValueSuffix, "'");
      inputs.emplace_back(constant.mapped());
    }
    return std::make_shared<const Case>(CaseInMemory(graph, {inputs}));
  } catch (const Error& error) {
    throw error.In("the model of finding ", finding.id);
  }
}

}  // namespace assay
