#include "assay/backends/llvm_cpu/lower/lowerings.h"

#include <utility>

namespace assay::llvm_cpu {

void LoweringTable::Add(const char* op, Lowering lowering, int oldest_opset) {
  entries_[op] = {std::move(lowering), oldest_opset};
}

const Lowering* LoweringTable::Find(const Node& node) const {
  const auto found = entries_.find(node.qualified_op());
  if (found == entries_.end() || node.opset < found->second.second) return nullptr;
  return &found->second.first;
}

const Lowering* FindLowering(const Node& node) {
  static const LoweringTable* const kTable = [] {
    auto* table = new LoweringTable;
    for (const auto add :
         {AddContractions, AddElementwise, AddFeatures, AddGenerators, AddIndexing, AddMovement,
          AddNormalization, AddOptimizers, AddPooling, AddQuantization, AddRecurrent, AddReductions,
          AddResize, AddSampling, AddSelection, AddSignal}) {
      add(*table);
    }
    return table;
  }();
  return kTable->Find(node);
}

}  // namespace assay::llvm_cpu
