// Descriptors, and the two phases that every operator shares.
#ifndef ASSAY_BACKENDS_ASCEND_SIMULATOR_RUNTIME_ACLNN_H_
#define ASSAY_BACKENDS_ASCEND_SIMULATOR_RUNTIME_ACLNN_H_

#include <cstdint>
#include <initializer_list>
#include <string_view>
#include <type_traits>
#include <vector>

#include "assay/backends/ascend/simulator/operators/op.h"
#include "assay/backends/ascend/simulator/runtime/ledger.h"

namespace assay::ascend::sim {

// A tensor, scalar, array or list.
struct Descriptor : Resource {
  // Of a tensor.
  View view;
  Dims storage_dims;
  void* address = nullptr;
  // Of a scalar or an array. It has no type if no simulated operator takes that.
  Tensor elements;
  // Of a list.
  std::vector<const void*> members;
};

// An argument of a first phase, whatever its C type.
struct Passed {
  // NOLINTBEGIN(google-explicit-constructor): a list of arguments converts by itself.
  Passed(const aclTensor* tensor) : kind(Kind::kTensor), handle(tensor) {}
  Passed(const aclScalar* scalar) : kind(Kind::kScalar), handle(scalar) {}
  Passed(const aclIntArray* array) : kind(Kind::kIntArray), handle(array) {}
  Passed(const aclTensorList* list) : kind(Kind::kTensorList), handle(list) {}
  Passed(double real) : dtype(DType::kFloat64), number{real} {}
  template <typename T>
    requires std::is_integral_v<T> || std::is_enum_v<T>
  Passed(T integer) : dtype(DType::kInt64), number{.integer = integer} {}
  // NOLINTEND(google-explicit-constructor)

  Kind kind = Kind::kScalar;
  const void* handle = nullptr;
  // Only for a C number.
  DType dtype = DType::kUndefined;
  Number number = {};
};

struct Signature {
  std::string_view name;
  Definition definition;
  // As "(self, other, out)".
  std::string_view parameters;
};

aclnnStatus Plan(const Signature& signature, std::initializer_list<Passed> passed,
                 uint64_t* workspace_size, aclOpExecutor** executor);
aclnnStatus Launch(std::string_view name, void* workspace, uint64_t workspace_size,
                   aclOpExecutor* executor, aclrtStream stream);

}  // namespace assay::ascend::sim

#endif  // ASSAY_BACKENDS_ASCEND_SIMULATOR_RUNTIME_ACLNN_H_
