#include "assay/workflows/triage/output_form.h"

#include "assay/base/str_cat.h"

namespace assay {
namespace {

// Returns null unless the failure has just one output, and that should be a tensor.
const Tensor* RightOutput(const DetailedResult& run) {
  if (run.result.status != Status::kFail || run.outputs.empty() || run.outputs[0].size() != 1 ||
      run.oracle_outputs.empty() || !run.oracle_outputs[0])
    return nullptr;
  const std::vector<Value>& expected = *run.oracle_outputs[0];
  return expected.size() == 1 && expected[0].is_tensor() ? &expected[0].tensor() : nullptr;
}

std::string DescribeWrongForm(const DetailedResult& run) {
  const Tensor* wanted = RightOutput(run);
  if (wanted == nullptr) return "";
  const Value& actual = run.outputs[0][0];
  const Type given = TypeOf(actual);
  if (actual.is_none() && wanted->size() == 0) return "an empty output is missing";
  if (wanted->rank() == 0 && given == Type::Of(wanted->dtype(), {1}))
    return "a scalar output has one axis";
  if (actual.is_tensor() && given.dtype != wanted->dtype())
    return StrCat("an output of ", wanted->dtype(), " is ", given.dtype);
  return "";
}

}  // namespace

std::string FindWrongForm(TriageState& state) {
  const DetailedResult& reduced = state.triage.reduced;
  const std::string form = DescribeWrongForm(reduced);
  if (form.empty() || !state.triage.reduced_blame.empty()) return "";
  const Tensor& wanted = *RightOutput(reduced);
  Graph identity{.name = "identity",
                 .inputs = {"x"},
                 .outputs = {"y"},
                 .types = {{"x", Type::Of(wanted)}, {"y", Type::Of(wanted)}},
                 .opsets = reduced.data->model.graph().opsets};
  Node& node = identity.nodes.emplace_back(NodeFor("Identity", identity));
  node.inputs = identity.inputs;
  node.outputs = identity.outputs;
  const DetailedResult trial = state.Try(state.CaseOf(identity, {{wanted}}), state.mode.level,
                                         {.returns = JobOptions::kDataOfFailures});
  return DescribeWrongForm(trial) == form ? form : "";
}

}  // namespace assay
