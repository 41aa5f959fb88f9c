#include "assay/workflows/triage/output_form.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "assay/base/str_cat.h"

namespace assay {
namespace {

std::string DescribeForm(const Tensor& wanted, const Value& actual) {
  const Type given = TypeOf(actual);
  if (actual.is_none() && wanted.size() == 0) return "an empty output is missing";
  if (wanted.rank() == 0 && given == Type::Of(wanted.dtype(), {1}))
    return "a scalar output has one axis";
  if (actual.is_tensor() && given.dtype != wanted.dtype())
    return StrCat("an output of ", wanted.dtype(), " is ", given.dtype);
  return "";
}

// Returns each right tensor of a failure's first data set, with what the backend gave for it.
std::vector<std::pair<Tensor, Value>> RightAndActual(const DetailedResult& run) {
  std::vector<std::pair<Tensor, Value>> pairs;
  if (run.result.status != Status::kFail || run.outputs.empty() || run.oracle_outputs.empty() ||
      !run.oracle_outputs[0] || run.oracle_outputs[0]->size() != run.outputs[0].size())
    return pairs;
  for (size_t i = 0; i < run.outputs[0].size(); ++i) {
    const Value& wanted = (*run.oracle_outputs[0])[i];
    if (wanted.is_tensor()) pairs.emplace_back(wanted.tensor(), run.outputs[0][i]);
  }
  return pairs;
}

}  // namespace

bool HasWrongShape(const DetailedResult& run) {
  return std::ranges::any_of(RightAndActual(run), [](const auto& pair) {
    return pair.second.is_tensor() && pair.second.tensor().dims() != pair.first.dims();
  });
}

WrongForm WrongFormOf(const DetailedResult& run) {
  for (const auto& [wanted, actual] : RightAndActual(run)) {
    if (std::string text = DescribeForm(wanted, actual); !text.empty())
      return {std::move(text), wanted};
  }
  return {};
}

std::string FindWrongForm(TriageState& state) {
  const DetailedResult& reduced = state.triage.reduced;
  const auto [form, wanted] = WrongFormOf(reduced);
  if (form.empty() || !state.triage.reduced_blame.empty()) return "";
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
  return WrongFormOf(trial).text == form ? form : "";
}

}  // namespace assay
