// What the backend's tests share.
#ifndef ASSAY_BACKENDS_LLVM_CPU_TESTING_H_
#define ASSAY_BACKENDS_LLVM_CPU_TESTING_H_

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "assay/base/error.h"
#include "assay/plugin/backend.h"

namespace assay::llvm_cpu {

using Values = std::vector<Value>;

Tensor Floats(Dims dims, const std::vector<double>& elements);
Tensor Ints(Dims dims, const std::vector<int64_t>& elements);

// From a graph in ONNX's text syntax, without its name. It may use the domain `test`.
Model Parse(const std::string& graph, int opset = 21);

// Notes what the backend reports, and offers the operators that a test gives it.
class RecordingHost : public Host {
 public:
  void Log(LogLevel level, std::string_view source, std::string_view message) override;
  void BeginRange(std::string_view name) override { ranges.emplace_back(name); }
  bool WantsSnapshot(std::string_view /*phase*/) override { return true; }
  void Snapshot(std::string_view phase, const Graph& graph) override;
  std::string DumpFolder() override { return dump_folder; }
  std::shared_ptr<const Operator> FindOperator(std::string_view name) override;

  // One of each for every module that was compiled.
  std::vector<int> kernels;
  std::vector<int> workspaces;
  std::vector<std::string> ranges;
  std::vector<std::pair<std::string, Graph>> snapshots;
  std::string dump_folder;
  std::map<std::string, Operator> operators;
};

Values RunOnce(const Model& model, const Values& inputs, const CompileOptions& options, Host& host);

// Runs at every level, and expects the same bits from each.
Values RunAtAllLevels(const Model& model, const Values& inputs);

// The message of the error that `action` is expected to throw.
std::string ErrorOf(ErrorKind kind, const std::function<void()>& action);

}  // namespace assay::llvm_cpu

#endif  // ASSAY_BACKENDS_LLVM_CPU_TESTING_H_
