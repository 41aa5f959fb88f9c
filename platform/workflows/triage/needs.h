// Finds what a bug needs of its reduced case, by taking each thing away in turn.
#ifndef ASSAY_PLATFORM_WORKFLOWS_TRIAGE_NEEDS_H_
#define ASSAY_PLATFORM_WORKFLOWS_TRIAGE_NEEDS_H_

#include <functional>

#include "assay/onnx/node_features.h"
#include "assay/workflows/triage/candidate.h"

namespace assay {

// A case that is refused, or that fails in another way, shows nothing.
enum class Probe { kFails, kCured, kShowsNothing };
using Prober = std::function<Probe(const Graph& graph, const ValueSets& inputs)>;

// Returns a term for each node whose operator matters. Any further word is there only because a
// valid case without it is cured, so what a case has by chance does not show. The candidate has its
// values. `has_text` says that the failure is known by its message, as an error is. Then it also
// asks which operands must not be constants.
NodePattern FindNeeds(Candidate candidate, bool has_text, BugChecker& checker, const Prober& probe);

// Returns just the operators, for a case that cannot be changed.
NodePattern OperatorsOf(const Graph& graph);

}  // namespace assay

#endif  // ASSAY_PLATFORM_WORKFLOWS_TRIAGE_NEEDS_H_
