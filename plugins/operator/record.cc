#include "assay/operator/record.h"

#include <unordered_map>

#include "assay/base/error.h"
#include "assay/operator/families.h"

namespace assay::operators {

std::vector<const OperatorRecord*> AllRecords() {
  std::vector<const OperatorRecord*> records;
  for (const auto family :
       {BinaryRecords, ClassicalRecords, ContribRecords, ConversionRecords, ImageRecords,
        IndexingRecords, MovementRecords, NormalizationRecords, ProductRecords, ReductionRecords,
        SequenceModelRecords, SourceRecords, StructureRecords, UnaryRecords, WindowRecords}) {
    for (const OperatorRecord& record : family()) records.push_back(&record);
  }
  return records;
}

const OperatorRecord* FindRecord(std::string_view qualified_op) {
  static const auto by_name = [] {
    std::unordered_map<std::string_view, const OperatorRecord*> records;
    for (const OperatorRecord* record : AllRecords()) records[record->op] = record;
    return records;
  }();
  const auto found = by_name.find(qualified_op);
  return found == by_name.end() ? nullptr : found->second;
}

const OperatorRecord& RecordOf(const Node& node) {
  static constexpr OperatorRecord kWithoutKernel{.bound = ByFunctionBody};
  const OperatorRecord* record = FindRecord(node.qualified_op());
  return record != nullptr ? *record : kWithoutKernel;
}

ErrorBound BoundOfHostKernel(const OperatorRecord& record, const NodeValues& values) {
  const ErrorBound bound = record.bound(values);
  const bool takes_inputs_as_they_are = record.bound == Exact ||
                                        record.bound == ExactAndOscillating ||
                                        record.bound == IntegerProduct;
  return bound.kind == ErrorBound::kExact && !takes_inputs_as_they_are ? LibraryFunction(values)
                                                                       : bound;
}

void Need(bool condition, const char* what) {
  if (!condition) throw InvalidInput("it needs ", what);
}

}  // namespace assay::operators
