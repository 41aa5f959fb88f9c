// One call of an aclnn operator, as its definition sees it. A definition is run twice: in the first
// phase, where it checks its arguments and stops at planning(), and again when the stream runs.
#ifndef ASSAY_BACKENDS_ASCEND_SIMULATOR_OPERATORS_OP_H_
#define ASSAY_BACKENDS_ASCEND_SIMULATOR_OPERATORS_OP_H_

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <list>
#include <string_view>
#include <vector>

#include "assay/backends/ascend/cann/functions.h"
#include "assay/backends/ascend/cann/types.h"
#include "assay/backends/ascend/simulator/fault.h"
#include "assay/backends/ascend/simulator/operators/array.h"
#include "assay/backends/ascend/simulator/operators/chip.h"

namespace assay::ascend::sim {

// What an aclTensor describes.
struct View {
  bool IsDense() const;

  aclDataType type = ACL_DT_UNDEFINED;
  aclFormat format = ACL_FORMAT_ND;
  Dims dims;
  Dims strides;
  int64_t offset = 0;
  // In elements, from the address to the end of the last one. 0 if there are none.
  int64_t extent = 0;
  // What lies at the address, while the operator runs.
  std::byte* bytes = nullptr;
};

// A copy of what the caller passed.
struct Argument {
  std::string_view name;
  bool null = false;
  std::vector<View> tensors;
  Dims ints;
  // An aclScalar, or a C number.
  DType dtype = DType::kUndefined;
  Number number = {};
  bool written = false;
};

// A set of element types.
using Types = uint32_t;
constexpr Types Only(DType dtype) { return Types{1} << static_cast<int>(dtype); }

inline constexpr Types kF32 = Only(DType::kFloat32);
inline constexpr Types kF16 = Only(DType::kFloat16);
inline constexpr Types kF64 = Only(DType::kFloat64);
inline constexpr Types kI8 = Only(DType::kInt8);
inline constexpr Types kU8 = Only(DType::kUint8);
inline constexpr Types kI16 = Only(DType::kInt16);
inline constexpr Types kU16 = Only(DType::kUint16);
inline constexpr Types kI32 = Only(DType::kInt32);
inline constexpr Types kI64 = Only(DType::kInt64);
inline constexpr Types kBool = Only(DType::kBool);
inline constexpr Types kFloats = kF32 | kF16 | Only(DType::kBFloat16);
inline constexpr Types kIndices = kI32 | kI64;
inline constexpr Types kIntegers = kI8 | kU8 | kI16 | kIndices;
inline constexpr Types kNumbers = kFloats | kF64 | kIntegers;
inline constexpr Types kCommon = kNumbers | kBool;
inline constexpr Types kAll = kCommon | kU16 | Only(DType::kUint32) | Only(DType::kUint64);

inline constexpr int kMaxRank = 8;
// With these two bounds, no arithmetic on sizes and attributes overflows.
inline constexpr int64_t kMaxElements = int64_t{1} << 40;
inline constexpr int64_t kMaxAttribute = int64_t{1} << 20;

// Every getter takes a parameter's name from cann/functions.h, and refuses what does not fit.
class Op {
 public:
  // How a result's type must relate to that of the tensor that receives it.
  enum Fit { kExact, kConverted };

  Op(const Chip& chip, std::vector<Argument>& arguments, bool planning)
      : chip_(chip), arguments_(arguments), planning_(planning) {}

  const Chip& chip() const { return chip_; }
  bool planning() const { return planning_; }
  std::string_view first_name() const { return arguments_.front().name; }
  std::string_view last_name() const { return arguments_.back().name; }

  // Whether a pointer is not null.
  bool Has(std::string_view name) const;
  int64_t Int(std::string_view name) const;
  int64_t Int(std::string_view name, int64_t low, int64_t high) const;
  bool Flag(std::string_view name) const { return Int(name) != 0; }
  DType Type(std::string_view name, Types types) const;
  // An aclScalar or a C number.
  DType ScalarType(std::string_view name) const;
  Number Scalar(std::string_view name, DType as) const;
  // As the device holds a coefficient.
  double Float(std::string_view name) const { return Scalar(name, DType::kFloat32).real; }
  const Dims& Ints(std::string_view name) const;
  Dims Ints(std::string_view name, std::initializer_list<size_t> lengths, int64_t low,
            int64_t high = kMaxAttribute) const;

  const std::vector<View>& Tensors(std::string_view name) const;
  DType TensorType(std::string_view name) const;
  void RequireFormat(std::string_view name, aclFormat format) const;

  Array Input(std::string_view name, Types types, int min_rank = 0, int max_rank = kMaxRank) const;
  std::vector<Array> Inputs(std::string_view name, Types types, int min_rank) const;

  // Zeros to fill in. Finish() rounds them to `dtype` and stores them.
  Array& Output(std::string_view name, DType dtype, const Dims& dims, Fit fit = kExact,
                size_t member = 0);
  // Goes nowhere if the tensor is null.
  Array& OptionalOutput(std::string_view name, DType dtype, const Dims& dims);
  void Finish() const;

  // The result may lie exactly where an input does, and needs no workspace.
  void AllowInPlace() { in_place_ = true; }
  bool in_place() const { return in_place_; }
  // The results are copies of elements, which keep their bits even on a chip that saturates.
  void OnlyMove() { only_moves_ = true; }

 private:
  struct Result {
    const View* view;
    Array array;
  };

  // Leaves out the types that the chip lacks.
  Types OnChip(Types types) const;
  Argument& Find(std::string_view name) const;
  Argument& Given(std::string_view name) const;
  Array Load(std::string_view name, const View& view, Types types, int min_rank,
             int max_rank) const;
  Array& AddResult(const View* view, DType dtype, const Dims& dims);

  const Chip& chip_;
  std::vector<Argument>& arguments_;
  bool planning_;
  bool only_moves_ = false;
  bool in_place_ = false;
  std::list<Result> results_;
};

using Definition = void (*)(Op& op);

namespace operators {
#define ASSAY_SIM_DEFINITION(unused, name, parameters, arguments) void name(Op& op);
ASSAY_CANN_OPERATORS(ASSAY_SIM_DEFINITION, )
#undef ASSAY_SIM_DEFINITION
}  // namespace operators

}  // namespace assay::ascend::sim

#endif  // ASSAY_BACKENDS_ASCEND_SIMULATOR_OPERATORS_OP_H_
