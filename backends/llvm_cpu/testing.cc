#include "assay/backends/llvm_cpu/testing.h"

#include <utility>

namespace assay::llvm_cpu {

Tensor Floats(Dims dims, const std::vector<double>& elements) {
  return Tensor::FromDoubles(DType::kFloat32, std::move(dims), elements);
}

Tensor Ints(Dims dims, const std::vector<int64_t>& elements) {
  return Tensor::FromInts(DType::kInt64, std::move(dims), elements);
}

Graph Parse(const std::string& graph, int opset) {
  return ParseGraph(
      StrCat(R"(<ir_version: 10, opset_import: ["test": 1, "": )", opset, "]> g ", graph));
}

Values RunAtAllLevels(const Graph& graph, const Values& inputs) {
  BuildOptions options{.backend = "llvm_cpu", .level = 0};
  for (size_t i = 0; i < inputs.size(); ++i) options.inputs[graph.inputs.at(i)] = inputs[i];
  Values outputs = BuildAndRun(graph, options).outputs;
  for (const int level : {1, 2, 3}) {
    options.level = level;
    EXPECT_EQ(BuildAndRun(graph, options).outputs, outputs) << "at level " << level << " of\n"
                                                            << graph;
  }
  return outputs;
}

}  // namespace assay::llvm_cpu
