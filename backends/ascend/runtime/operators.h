// The aclnn operators: their signatures, and the element types that they take.
#ifndef ASSAY_BACKENDS_ASCEND_RUNTIME_OPERATORS_H_
#define ASSAY_BACKENDS_ASCEND_RUNTIME_OPERATORS_H_

#include <cstdint>
#include <vector>

#include "assay/backends/ascend/cann/functions.h"
#include "assay/backends/ascend/cann/types.h"
#include "assay/ir/dtype.h"

namespace assay::ascend {

enum class Aclnn {
#define ASSAY_ENUMERATOR(unused, name, parameters, arguments) k##name,
  ASSAY_CANN_OPERATORS(ASSAY_ENUMERATOR, )
#undef ASSAY_ENUMERATOR
};

enum class Parameter { kTensor, kTensorList, kScalar, kIntArray, kInteger, kReal };

// An argument as C takes it. The parameter's type picks the member.
struct RawArgument {
  void* handle = nullptr;
  int64_t integer = 0;
  double real = 0;
};

struct OperatorInfo {
  // Of the second phase: "aclnnAdd".
  const char* name;
  // Of the first phase, less the two that end them all.
  const Parameter* parameters;
  size_t arity;
  aclnnStatus (*call_first_phase)(void* function, const RawArgument* arguments,
                                  uint64_t* workspace_size, aclOpExecutor** executor);
};

const OperatorInfo& InfoOf(Aclnn op);

// Those that the lowerings may call.
std::vector<Aclnn> UsedOperators();

// Whether its first tensor may have this type. Chip::Takes() knows what each chip lacks.
bool TakesOnSomeChip(Aclnn op, DType dtype);

// Throws Unsupported if the device has no such type.
aclDataType DeviceType(DType dtype);

}  // namespace assay::ascend

#endif  // ASSAY_BACKENDS_ASCEND_RUNTIME_OPERATORS_H_
