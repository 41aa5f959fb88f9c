// Holds inference, function bodies and our backends to the oracle's kernels, for every operator.
// OPERATOR_SAMPLES and OPERATOR_SEED make a longer or another run.
#include <gmock/gmock.h>

#include <cstdlib>
#include <set>

#include "assay/backends/reference/kernels/kernels.h"
#include "assay/base/error.h"
#include "assay/base/random.h"
#include "assay/checker/values.h"
#include "assay/onnx/inference.h"
#include "assay/onnx/operators.h"
#include "assay/onnx/schema.h"
#include "assay/pass/standard_passes.h"
#include "assay/plugin/registry.h"
#include "assay/plugin/rounded_runs.h"
#include "assay/tests/conformance/node_samples.h"

namespace assay {
namespace {

using ::testing::ElementsAre;

int Setting(const char* variable, int fallback) {
  const char* text = std::getenv(variable);
  return text ? std::stoi(text) : fallback;
}

// In way 0 all the values are constants, and in way 1 all are inputs. Each further way has some of
// each, and hides a size or the shape of each input.
Graph PartlyKnown(const NodeSample& sample, int way, Rng& rng) {
  Graph graph = sample.AsGraph();
  for (const auto& [name, value] : sample.values) {
    std::optional<Shape>& shape = graph.types[name].shape;
    if (value.is_tensor() && (way == 0 || (way > 1 && rng.Int(0, 1) == 0))) {
      graph.constants[name] = value.tensor();
      graph.types.erase(name);
      std::erase(graph.inputs, name);
    } else if (way > 1 && rng.Int(0, 5) == 0) {
      shape.reset();
    } else if (way > 1 && shape && !shape->empty()) {
      (*shape)[rng.Int(0, std::ssize(*shape) - 1)] = rng.Int(0, 1) ? Dim() : Dim(name);
    }
  }
  return graph;
}

class OperatorProperties : public ::testing::Test {
 protected:
  OperatorProperties() { registry_.LoadFolder("tools/assay/plugins"); }

  // `find_fault` returns an empty text if all is well. Only an operator's first faults are shown.
  void ForEachSample(int count, const std::function<std::string(const NodeSample&)>& find_fault) {
    std::map<std::string, int> faults;
    count *= Setting("OPERATOR_SAMPLES", 1);
    ForEachNodeSample(Setting("OPERATOR_SEED", 0), count, [&](const NodeSample& sample) {
      const std::string fault = find_fault(sample);
      if (!fault.empty() && ++faults[sample.node.op] <= 2)
        ADD_FAILURE() << fault << "\n" << ToString(sample);
    });
  }

  void Infer(Graph& graph) { InferTypesPass().rewrite(graph, {.host = host_}); }

  // The oracle does not check every rule of an operator, such as its types.
  bool IsValid(const NodeSample& sample) {
    Rng unused(0);
    try {
      for (const int way : {0, 1}) {
        Graph graph = PartlyKnown(sample, way, unused);
        Infer(graph);
      }
      return true;
    } catch (const Error&) {
      return false;
    }
  }

  // Runs `graph` in the sample's place, and judges it as `assay run` would.
  std::string FindWrongValue(const NodeSample& sample, const Graph& graph,
                             const std::string& backend, const CompileOptions& options) {
    const Model model = sample.AsGraph();
    Evidence evidence{.model = model, .inputs = sample.Inputs(), .expected = sample.results};
    evidence.from_oracle = true;
    evidence.run_rounded =
        RoundedRuns(registry_.GetBackend("reference"), {}, model, evidence.inputs, host_);
    try {
      evidence.actual = registry_.GetBackend(backend)
                            ->Compile(graph, options, host_)
                            ->Run(sample.Inputs(), host_);
    } catch (const Error& error) {
      // A compiler may be stricter than the oracle about a node that breaks a rule.
      const bool stricter = error.kind() == ErrorKind::kInvalidInput && backend != "reference";
      if (stricter || error.kind() == ErrorKind::kUnsupported) return "";
      return StrCat(backend, ": ", error.what());
    }
    checked_.insert(sample.node.op);
    const Verdict verdict = CheckValues(evidence, {});
    return verdict.kind == Verdict::kFail ? StrCat(backend, ": ", verdict.message) : "";
  }

  Registry registry_;
  Host host_;
  std::set<std::string> checked_;
};

TEST_F(OperatorProperties, InferredTypesAreThoseThatAreComputed) {
  Rng rng(0);
  ForEachSample(20, [&](const NodeSample& sample) -> std::string {
    if (!IsValid(sample)) return "";
    checked_.insert(sample.node.op);
    for (int way = 0; way < 6; ++way) {
      Graph graph = PartlyKnown(sample, way, rng);
      try {
        Infer(graph);
      } catch (const Error& error) {
        return StrCat("with less known, inference refuses it: ", error.what(), "\n", graph);
      }
      for (size_t i = 0; i < graph.outputs.size(); ++i) {
        if (!Conforms(sample.results[i], graph.TypeOf(graph.outputs[i])))
          return StrCat("output ", i, " is ", TypeOf(sample.results[i]), ", unlike in ", graph);
      }
    }
    return "";
  });
  EXPECT_GE(checked_.size(), 185);
}

TEST_F(OperatorProperties, FunctionBodiesComputeWhatKernelsDo) {
  // This way to round is the plain one: after every node, and with no noise.
  const CompileOptions plain{.options = {{{"rounding", "4"}}}};
  const Pass expand = ExpandFunctionsPass([](const Node&) { return false; });
  ForEachSample(20, [&](const NodeSample& sample) -> std::string {
    std::vector<Type> types;
    Graph graph = sample.AsGraph();
    for (const std::string& input : sample.node.inputs) types.push_back(graph.TypeOf(input));
    if (!IsValid(sample) || !FunctionBody(sample.node, types)) return "";
    try {
      ApplyPass(expand, graph, {.host = host_});
    } catch (const Error& error) {
      return error.what();
    }
    return FindWrongValue(sample, graph, "reference", plain);
  });
  EXPECT_GE(checked_.size(), 45);
}

TEST_F(OperatorProperties, OurBackendsComputeWhatKernelsDo) {
  for (const auto& [backend, operators] : {std::pair("llvm_cpu", 170), {"ascend", 159}}) {
    checked_.clear();
    ForEachSample(3, [&](const NodeSample& sample) {
      return IsValid(sample) ? FindWrongValue(sample, sample.AsGraph(), backend, {}) : "";
    });
    EXPECT_GE(checked_.size(), operators) << backend;
  }
}

// Otherwise there is nothing to compare a body with.
TEST(Operators, AllButOneHaveAKernelInTheOracle) {
  std::vector<std::string> missing = OperatorNames(LatestOpset());
  std::erase_if(missing,
                [](const std::string& op) { return reference::FindKernel(op) != nullptr; });
  EXPECT_THAT(missing, ElementsAre("ImageDecoder"));
}

}  // namespace
}  // namespace assay
