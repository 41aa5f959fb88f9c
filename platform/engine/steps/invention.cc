#include "assay/engine/steps/invention.h"

#include <utility>

#include "assay/base/error.h"
#include "assay/onnx/full_check.h"

namespace assay {
namespace {

// Returns one data set of the case, with the inputs that a run would fake.
FakeCase ReadBase(const CaseJob& job, const RunContext& context) {
  const CaseSource& source = *job.invention->base;
  const Variant variant{LoadCase(source)};
  PreparedCase prepared = FakeWhatIsLacking(source, variant, {}, context);
  if (prepared.obstacle) throw InvalidInput(prepared.obstacle->message);
  if (!prepared.faked_inputs.empty() && job.oracle_failure.empty()) {
    AskOracle(source, prepared, context);
    ImproveFakedInputs(source, variant, {}, prepared, context);
  }
  const std::vector<DataSet>& sets = prepared.data.data_sets;
  return {prepared.data.model, InputsOf(sets[job.invention->seed % sets.size()])};
}

}  // namespace

Case InventCase(const CaseJob& job, const RunContext& context) {
  InventRequest request{.seed = job.invention->seed};
  if (job.invention->base) request.base = ReadBase(job, context);
  request.evaluate = [&](const Graph& graph, std::span<const Value> inputs) {
    return OracleOutputs(graph, inputs, context);
  };
  context.listener.OnPhase(Phase::kFake);
  ComponentSpec spec = context.settings.inventor;
  for (const auto& [key, value] : job.invention->options.values) spec.options.values[key] = value;
  try {
    const auto invent = context.registry.GetFaker(spec.name).invent;
    if (!invent) throw InvalidInput("it does not invent whole graphs");
    const FakeCase invented = invent(request, spec.options);
    try {
      FullCheck(invented.model);
    } catch (const Error& error) {
      throw InternalError("its graph is not valid: ", error.what());
    }
    const Graph& graph = invented.model.graph();
    if (invented.inputs.size() != graph.inputs.size() || graph.outputs.empty())
      throw InternalError("its graph has no output, or not one value for each input");
    return CaseInMemory(invented.model, {invented.inputs});
  } catch (const Error& error) {
    throw error.In("faker ", spec.name);
  }
}

}  // namespace assay
