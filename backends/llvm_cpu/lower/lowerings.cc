#include "assay/backends/llvm_cpu/lower/lowerings.h"

#include <utility>

namespace assay::llvm_cpu {

void LoweringTable::Add(const char* op, Lowering lowering, int oldest_opset) {
  AddIf(op, std::move(lowering), [=](const Node& node) { return node.opset >= oldest_opset; });
}

void LoweringTable::AddIf(const char* op, Lowering lowering,
                          std::function<bool(const Node&)> suits) {
  entries_[op] = {std::move(lowering), std::move(suits)};
}

const Lowering* LoweringTable::Find(const Node& node) const {
  const auto found = entries_.find(node.qualified_op());
  if (found == entries_.end() || !found->second.second(node)) return nullptr;
  return &found->second.first;
}

const Lowering* FindLowering(const Node& node) {
  static const LoweringTable* const kTable = [] {
    auto* table = new LoweringTable;
    for (const auto add :
         {AddBlockQuantized, AddContractions, AddElementwise, AddFeatures, AddGenerators,
          AddIndexing, AddMovement, AddNormalization, AddOptimizers, AddPooling, AddQuantization,
          AddRecurrent, AddReductions, AddResize, AddSampling, AddSelection, AddSignal}) {
      add(*table);
    }
    return table;
  }();
  return kTable->Find(node);
}

}  // namespace assay::llvm_cpu
