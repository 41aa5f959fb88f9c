// A graph, specialised and lowered: a list of aclnn calls and custom kernels on numbered buffers.
#ifndef ASSAY_BACKENDS_ASCEND_RUNTIME_PLAN_H_
#define ASSAY_BACKENDS_ASCEND_RUNTIME_PLAN_H_

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "assay/backends/ascend/runtime/operators.h"
#include "assay/ir/tensor.h"

namespace assay::internal {
struct TiledKernel;
}

namespace assay::ascend {

struct Buffer {
  size_t bytes = 0;
  // It starts out as one of these, or else a call fills it.
  std::optional<Tensor> constant;
  std::optional<size_t> input;
  // Whether the constant is the model's own, and so the same in every plan.
  bool is_weight = false;
  // Whether it depends on the values of inputs.
  bool varies = false;
  size_t last_call = 0;
  // While this lives, the buffer may be used beyond that call.
  std::weak_ptr<void> claim;
};

// Strides and the offset count elements.
struct View {
  size_t buffer = 0;
  DType dtype = DType::kUndefined;
  Dims dims;
  Dims strides;
  int64_t offset = 0;
  aclFormat format = ACL_FORMAT_ND;

  int64_t rank() const { return std::ssize(dims); }
  int64_t size() const { return NumElements(dims); }
  // A negative axis counts from the end. Throws if there is no such axis.
  int64_t dim(int64_t axis) const;
  bool is_contiguous() const;
};

Dims RowMajorStrides(const Dims& dims);
// From [-rank, rank) to [0, rank), or else InvalidInput.
int64_t NormalizeAxis(int64_t axis, int64_t rank);

// NOLINTBEGIN(google-explicit-constructor): so that a call reads as it does in C.
struct Argument {
  Argument(const View& view);
  Argument(std::nullptr_t);
  Argument(std::vector<View> list);
  Argument(Tensor value);
  Argument(Dims list);
  Argument(int64_t number);
  Argument(int number);
  Argument(DType dtype);
  Argument(double number);
  Argument(const Argument& other);
  Argument(Argument&& other) noexcept;
  Argument& operator=(const Argument& other);
  Argument& operator=(Argument&& other) noexcept;
  ~Argument();

  Parameter kind;
  std::vector<View> views;
  Tensor scalar;
  Dims ints;
  double real = 0;
  bool is_output = false;
};
// NOLINTEND(google-explicit-constructor)

// CANN's signatures do not tell: some declare a result const, and some an input not.
Argument Out(const View& view);

struct Call {
  Aclnn op;
  std::vector<Argument> arguments;
  // Describes the node that it was lowered from.
  std::string node;
  // If this is set, it runs in the place of `op`. The arguments are then its inputs and outputs.
  std::shared_ptr<const internal::TiledKernel> kernel;
  // Whether it has to run even if nothing reads its results.
  bool pinned = false;
};

struct Plan {
  std::vector<Buffer> buffers;
  std::vector<Call> calls;

  void Append(Call call);
  // Drops the calls that lead to no claimed buffer, such as those that only worked out a shape.
  // Pinned calls stay.
  void Prune();
};

// A call a line.
std::string ToString(const Plan& plan);

}  // namespace assay::ascend

#endif  // ASSAY_BACKENDS_ASCEND_RUNTIME_PLAN_H_
