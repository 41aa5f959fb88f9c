// What the backend's tests share.
#ifndef ASSAY_BACKENDS_LLVM_CPU_TESTING_H_
#define ASSAY_BACKENDS_LLVM_CPU_TESTING_H_

#include <string>
#include <vector>

#include "assay/assay.h"
#include "assay/base/expect_error.h"
#include "assay/base/files.h"

namespace assay::llvm_cpu {

using Values = std::vector<Value>;

Tensor Floats(Dims dims, const std::vector<double>& elements);
Tensor Ints(Dims dims, const std::vector<int64_t>& elements);

// From a graph in ONNX's text syntax, without its name. It may use the domain `test`.
Graph Parse(const std::string& graph, int opset = 21);

// Collects the code that is generated while it lives.
class Dumps : public Host {
 public:
  Dumps() : Host(&CurrentHost()) {}

  std::string DumpFolder() override { return folder_.path(); }
  std::string Read(const std::string& name) const { return ReadFile(folder_ / name); }

 private:
  TemporaryFolder folder_;
  ScopedHost binding_{*this};
};

// Runs at every level, and expects the same bits from each.
Values RunAtAllLevels(const Graph& graph, const Values& inputs);

}  // namespace assay::llvm_cpu

#endif  // ASSAY_BACKENDS_LLVM_CPU_TESTING_H_
