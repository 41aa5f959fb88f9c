// Public: compiles and runs a graph in a test, in the running cell's modes.
#ifndef ASSAY_GTEST_EXECUTION_H_
#define ASSAY_GTEST_EXECUTION_H_

#include <iosfwd>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "assay/base/options.h"
#include "assay/dsl/values.h"

namespace assay {

using NamedValues = std::map<std::string, Value>;

struct BuildOptions {
  // Bound as constants before compiling.
  NamedTensors params;
  // For BuildAndRun(). Those that are left out are faked.
  NamedValues inputs;
  // Converts the inputs that are given, first.
  std::optional<DType> cast_inputs_to;
  // The run throws unless its first output has this shape.
  std::optional<Dims> output_shape;

  // Otherwise the cell's; and outside the matrix, the default backend at its highest level.
  std::string backend;
  std::optional<int> level;
  Options backend_options;
  std::set<std::string> skip_passes;
  // This faker of the registry supplies the inputs that are left out. Otherwise the default does.
  std::string faker;
  Options faker_options;
};

namespace internal {
// As a default argument, it spares each test the code that makes and destroys one.
const BuildOptions& NoBuildOptions();
struct RunDetails;
}  // namespace internal

struct RunResult {
  ~RunResult();

  // As it was compiled: with parameters bound, and in the cell's dtype.
  Graph graph;
  std::vector<Value> inputs;
  std::vector<Value> outputs;
  // "llvm_cpu at O3".
  std::string ran_on;
  // As the backend declares it. Add to it to loosen MatchesReference().
  std::string arithmetic;
  // For each input, whether the test left it out, so that it was faked.
  std::vector<bool> faked;
  std::shared_ptr<const internal::RunDetails> details;

  // An output that is a tensor.
  const Tensor& operator[](int index) const;
  const Tensor& operator[](const std::string& name) const;
};

std::ostream& operator<<(std::ostream& stream, const RunResult& result);

// It belongs to the cell that built it, and refuses to run in another.
class CompiledModel {
 public:
  // Inputs that are left out are faked, anew for each run.
  RunResult Run(const NamedValues& inputs = {}) const;

 private:
  struct State;
  friend CompiledModel BuildModel(const Graph& graph, const BuildOptions& options);

  std::shared_ptr<State> state_;
};

// Whatever the backend throws, `unsupported` included, is thrown on, and so fails the test.
RunResult BuildAndRun(const Graph& graph, const BuildOptions& options = internal::NoBuildOptions());
// Stops before running.
CompiledModel BuildModel(const Graph& graph,
                         const BuildOptions& options = internal::NoBuildOptions());
// Stops after the backend's graph passes, and prints and returns their graph.
Graph BuildPassesOnly(const Graph& graph, const BuildOptions& options = internal::NoBuildOptions());

// What float32 stands for: the mode on the dtype axis, if the running test has one.
DType CellDType();

// What the graph should compute. The test's stand-ins for ONNX's own operators do not apply.
std::vector<Value> RunOnOracle(const Graph& graph, const std::vector<Value>& inputs);

namespace internal {
// Returns the original, made to take what the run took. The test may have bound some of its inputs.
Graph FitToRun(Graph original, const RunResult& run);
// Has a checker judge a run as it judges any cell, with what the oracle gives for `graph`. Returns
// the message of a failure, and throws if there is no verdict.
std::optional<std::string> FindFailure(const Graph& graph, const RunResult& run,
                                       const std::string& checker, const Options& options,
                                       const std::map<std::string, std::string>& attachments);
// Does the same for the checker `values`. It also throws where the inputs let any answer pass.
std::optional<std::string> FindWrongValues(const Graph& graph, const RunResult& run,
                                           const Options& options);
}  // namespace internal

}  // namespace assay

#endif  // ASSAY_GTEST_EXECUTION_H_
