#include "assay/checker/simulated_backend.h"

#include <algorithm>

#include "assay/backends/reference/interpreter.h"
#include "assay/backends/reference/rounded_run.h"
#include "assay/base/error.h"
#include "assay/base/random.h"
#include "assay/checker/values.h"

namespace assay {
namespace {

Evidence EvidenceOf(const Graph& graph, const std::vector<Value>& inputs,
                    const std::vector<Value>& actual) {
  Evidence evidence{graph, inputs, actual, reference::Evaluate(graph, inputs), true};
  evidence.run_rounded = [=](int sample, const std::string& arithmetic) {
    Host host;
    reference::Interpreter interpreter(graph, host);
    return reference::RunRounded(interpreter, inputs, sample, ParseArithmetic(arithmetic), {},
                                 host);
  };
  return evidence;
}

}  // namespace

std::vector<Value> SimulatedBackend::Run(const Graph& graph, std::span<const Value> inputs) const {
  const auto is_output = [&](const std::string& name) {
    return std::ranges::count(graph.outputs, name) > 0;
  };
  const auto observe = [&](const reference::FinishedNode& finished) {
    const std::string& name = finished.node.outputs[0];
    reference::Array result = finished.outputs[0].array().Clone();
    if (name.starts_with(damaged) && damage && !is_output(fused_input))
      damage(result.mutable_reals());
    finished.outputs[0].Replace(rounds && (!fuses || is_output(name)) ? result.Rounded() : result);
  };
  Host host;
  return reference::Interpreter(graph, host).Run(inputs, host, observe);
}

Verdict SimulatedBackend::Judge(const Graph& graph, const std::vector<Value>& inputs) const {
  Evidence evidence = EvidenceOf(graph, inputs, Run(graph, inputs));
  evidence.run_graph = [&](const Graph& other, std::span<const Value> given) {
    if (refuses_other_graphs) throw Unsupported("it takes no further outputs");
    return Run(other, given);
  };
  return CheckValues(evidence, {});
}

Verdict JudgeAnswer(const Graph& graph, const std::vector<Value>& inputs,
                    const std::vector<Value>& actual, const std::string& arithmetic) {
  Evidence evidence = EvidenceOf(graph, inputs, actual);
  evidence.arithmetic = arithmetic;
  return CheckValues(evidence, {});
}

Graph GraphFromText(const std::string& text) {
  return Model::FromText(R"(<ir_version: 10, opset_import: ["" : 21]> g )" + text).graph();
}

Tensor UniformTensor(DType dtype, const Dims& dims, double low, double high) {
  Tensor tensor(dtype, dims);
  Rng rng(tensor.size());
  for (int64_t i = 0; i < tensor.size(); ++i) tensor.SetDouble(i, rng.Uniform(low, high));
  return tensor;
}

}  // namespace assay
