#include "assay/backends/ascend/runtime/operators.h"

#include <initializer_list>
#include <type_traits>
#include <utility>

#include "assay/base/error.h"

namespace assay::ascend {
namespace {

template <typename T>
constexpr Parameter KindOf() {
  if (std::is_same_v<T, const aclTensor*> || std::is_same_v<T, aclTensor*>)
    return Parameter::kTensor;
  if (std::is_same_v<T, const aclScalar*>) return Parameter::kScalar;
  if (std::is_same_v<T, const aclIntArray*>) return Parameter::kIntArray;
  if (std::is_pointer_v<T>) return Parameter::kTensorList;
  return std::is_floating_point_v<T> ? Parameter::kReal : Parameter::kInteger;
}

template <typename T>
T As(const RawArgument& argument) {
  if constexpr (std::is_pointer_v<T>) {
    return static_cast<T>(argument.handle);
  } else if constexpr (std::is_floating_point_v<T>) {
    return static_cast<T>(argument.real);
  } else {
    return static_cast<T>(argument.integer);
  }
}

template <typename Function>
struct Signature;

template <typename... P>
struct Signature<void(P...)> {
  static constexpr Parameter kParameters[] = {KindOf<P>()...};

  static aclnnStatus Call(void* function, const RawArgument* arguments, uint64_t* workspace_size,
                          aclOpExecutor** executor) {
    return [&]<size_t... I>(std::index_sequence<I...>) {
      return reinterpret_cast<aclnnStatus (*)(P..., uint64_t*, aclOpExecutor**)>(function)(
          As<P>(arguments[I])..., workspace_size, executor);
    }(std::index_sequence_for<P...>());
  }

  static constexpr OperatorInfo Info(const char* name) {
    return {name, kParameters, sizeof...(P), Call};
  }
};

// NOLINTBEGIN(bugprone-macro-parentheses, readability-identifier-naming): CANN's parameter lists.
constexpr OperatorInfo kOperators[] = {
#define ASSAY_INFO(unused, name, parameters, arguments) \
  Signature<void parameters>::Info("aclnn" #name),
    ASSAY_CANN_OPERATORS(ASSAY_INFO, )
#undef ASSAY_INFO
};
// NOLINTEND(bugprone-macro-parentheses, readability-identifier-naming)

constexpr uint32_t Set(std::initializer_list<DType> dtypes) {
  uint32_t set = 0;
  for (const DType dtype : dtypes) set |= 1U << static_cast<int>(dtype);
  return set;
}

using enum DType;
using enum Aclnn;

constexpr uint32_t kF = Set({kFloat32, kFloat16, kBFloat16});
constexpr uint32_t kFD = kF | Set({kFloat64});
constexpr uint32_t kLong = Set({kInt32, kInt64});
constexpr uint32_t kI = kLong | Set({kInt8, kUint8, kInt16});
constexpr uint32_t kB = Set({kBool});
constexpr uint32_t kAll = kFD | kI | kB | Set({kUint16, kUint32, kUint64});

struct Support {
  Aclnn op;
  uint32_t dtypes;
};

// CANN's lists, less the types for which an operator's result has another type or is not exact.
// clang-format off
constexpr Support kSupport[] = {
    {kAdd, kFD | kI}, {kSub, kFD | kI}, {kMul, kFD | kI}, {kDiv, kFD}, {kDivMod, Set({kInt64})},
    {kPowTensorTensor, kFD | kI}, {kFmodTensor, kFD},
    {kRemainderTensorTensor, kFD}, {kMaximum, kFD | kI | kB},
    {kMinimum, kFD | kI | kB}, {kAbs, kFD | kI}, {kNeg, kFD | kLong | Set({kInt8})},
    {kExp, kFD}, {kLog, kFD}, {kSqrt, kFD}, {kReciprocal, kFD}, {kFloor, kFD}, {kCeil, kFD},
    {kRound, kFD}, {kSign, kFD | kLong}, {kErf, kFD}, {kSin, kFD}, {kCos, kFD}, {kTanh, kF},
    {kEqTensor, kFD | kI | kB}, {kGtTensor, kAll}, {kGeTensor, kAll}, {kLogicalAnd, kB},
    {kLogicalOr, kB}, {kLogicalXor, kB}, {kLogicalNot, kB}, {kSWhere, kB}, {kClamp, kFD | kI},
    {kCast, kAll}, {kRelu, kF | kLong | Set({kInt8})}, {kLeakyRelu, kF}, {kSigmoid, kF},
    {kElu, kF}, {kGeluV2, kF}, {kHardswish, kF}, {kSoftplus, kF}, {kSoftmax, kFD},
    {kLogSoftmax, kFD}, {kReduceSum, kFD | kI}, {kMean, kFD}, {kAmax, kFD | kI | kB},
    {kAmin, kFD | kI | kB}, {kProdDim, kFD | kI}, {kArgMax, kFD | kI}, {kArgMin, kFD | kI},
    {kTopk, kFD | kI}, {kCumsumV2, kFD | kI}, {kMatmul, kF}, {kGemm, kF}, {kConvolution, kF},
    {kAvgPool2d, Set({kFloat32})}, {kMaxPool, Set({kFloat32, kFloat16})}, {kBatchNorm, kF},
    {kLayerNorm, kF},
    {kCat, kFD | kI | kB}, {kFlip, kFD | kI | kB}, {kGatherV2, kFD | kI | kB}, {kGather, kAll},
    {kScatter, kFD | kI | kB}, {kConstantPadNd, kAll}, {kTril, kAll}, {kTriu, kAll},
    {kArange, kLong}, {kInplaceCopy, kAll}};
// clang-format on

constexpr std::pair<DType, aclDataType> kDeviceTypes[] = {
    {kFloat32, ACL_FLOAT}, {kFloat16, ACL_FLOAT16}, {kBFloat16, ACL_BF16}, {kFloat64, ACL_DOUBLE},
    {kInt8, ACL_INT8},     {kInt16, ACL_INT16},     {kInt32, ACL_INT32},   {kInt64, ACL_INT64},
    {kUint8, ACL_UINT8},   {kUint16, ACL_UINT16},   {kUint32, ACL_UINT32}, {kUint64, ACL_UINT64},
    {kBool, ACL_BOOL}};

}  // namespace

const OperatorInfo& InfoOf(Aclnn op) { return kOperators[static_cast<int>(op)]; }

std::vector<Aclnn> UsedOperators() {
  std::vector<Aclnn> ops;
  for (const Support& support : kSupport) ops.push_back(support.op);
  return ops;
}

bool TakesOnSomeChip(Aclnn op, DType dtype) {
  for (const Support& support : kSupport) {
    if (support.op == op) return (support.dtypes & Set({dtype})) != 0;
  }
  throw InternalError("the types of ", InfoOf(op).name, " are not listed");
}

aclDataType DeviceType(DType dtype) {
  for (const auto& [ours, theirs] : kDeviceTypes) {
    if (ours == dtype) return theirs;
  }
  throw Unsupported("element type ", dtype);
}

}  // namespace assay::ascend
