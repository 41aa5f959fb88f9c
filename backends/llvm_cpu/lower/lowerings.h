// The operators that the backend compiles itself. ONNX defines the others in terms of these.
#ifndef ASSAY_BACKENDS_LLVM_CPU_LOWER_LOWERINGS_H_
#define ASSAY_BACKENDS_LLVM_CPU_LOWER_LOWERINGS_H_

#include <map>
#include <string>

#include "assay/backends/llvm_cpu/lower/op.h"

namespace assay::llvm_cpu {

// Null if the operator has none at the node's opset.
const Lowering* FindLowering(const Node& node);

// By Node::qualified_op(). Each file of this folder adds its own.
class LoweringTable {
 public:
  void Add(const char* op, Lowering lowering, int oldest_opset = 1);
  // The lowering is only for the nodes that `suits` accepts.
  void AddIf(const char* op, Lowering lowering, std::function<bool(const Node&)> suits);
  const Lowering* Find(const Node& node) const;

 private:
  std::map<std::string, std::pair<Lowering, std::function<bool(const Node&)>>> entries_;
};

void AddBlockQuantized(LoweringTable& table);
void AddContractions(LoweringTable& table);
void AddElementwise(LoweringTable& table);
void AddFeatures(LoweringTable& table);
void AddGenerators(LoweringTable& table);
void AddIndexing(LoweringTable& table);
void AddMovement(LoweringTable& table);
void AddNormalization(LoweringTable& table);
void AddOptimizers(LoweringTable& table);
void AddPooling(LoweringTable& table);
void AddQuantization(LoweringTable& table);
void AddRecurrent(LoweringTable& table);
void AddReductions(LoweringTable& table);
void AddResize(LoweringTable& table);
void AddSampling(LoweringTable& table);
void AddSelection(LoweringTable& table);
void AddSignal(LoweringTable& table);

}  // namespace assay::llvm_cpu

#endif  // ASSAY_BACKENDS_LLVM_CPU_LOWER_LOWERINGS_H_
