// Keeps a custom operator from being its own judge.
#ifndef ASSAY_PLATFORM_ENGINE_STEPS_CUSTOM_OPERATORS_H_
#define ASSAY_PLATFORM_ENGINE_STEPS_CUSTOM_OPERATORS_H_

#include <memory>
#include <string>
#include <vector>

#include "assay/host/host.h"

namespace assay {

// Returns a host for the oracle and the checkers. It gives a custom operator's reference in the
// place of its kernel and its converter, and gives no stand-in for one of ONNX's own operators.
std::shared_ptr<Host> MakeReferenceHost(Host& parent);

// Returns whether it is a custom operator that computes something and states no reference.
bool LacksReference(std::string_view name, const Operator& op);

// Returns why the oracle cannot judge the graph if it has one of these operators, or else "".
// They count in the reference graph of another operator too, which `host` gives.
std::string WhyOracleIsNoJudge(const Graph& graph,
                               const std::vector<std::string>& without_reference, Host& host);

}  // namespace assay

#endif  // ASSAY_PLATFORM_ENGINE_STEPS_CUSTOM_OPERATORS_H_
