// Writes a plan, and keeps track of what that plan assumes.
#ifndef ASSAY_BACKENDS_ASCEND_LOWER_BUILDER_H_
#define ASSAY_BACKENDS_ASCEND_LOWER_BUILDER_H_

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "assay/backends/ascend/runtime/chip.h"
#include "assay/backends/ascend/runtime/plan.h"
#include "assay/base/error.h"

namespace assay::ascend {

class Builder;
class Execution;

// A tensor on the device.
struct Array : View {
  // Out of line, because lowerings are made of temporaries and would take long to compile.
  Array();
  Array(const Array& other);
  Array(Array&& other) noexcept;
  Array& operator=(const Array& other);
  Array& operator=(Array&& other) noexcept;
  ~Array();

  Builder* builder = nullptr;
  std::shared_ptr<void> claim;
};

using Arrays = std::vector<Array>;

// Thrown by a builder that may not look at data, when the rest of the plan depends on it.
struct NeedsData {};

struct Assumptions {
  // The inputs that were read, by position, with the values that they had.
  std::map<size_t, Tensor> values;
  // Whether the plan follows from data that the device computed, and so holds for this run only.
  bool single_use = false;
};

class Builder {
 public:
  struct Settings {
    bool may_use_data = true;
    Target target;
  };

  // `execution` runs `plan` on `inputs`, as far as is needed to learn a value.
  Builder(Plan& plan, const std::vector<Tensor>& inputs, Execution& execution, Settings settings)
      : plan_(plan), inputs_(inputs), execution_(execution), settings_(settings) {}

  Array Input(size_t position);
  Array Constant(const Tensor& tensor, bool is_weight = false);
  Array Uninitialized(DType dtype, const Dims& dims);

  // Does nothing if the outputs are empty. Throws Unsupported if the device would refuse the
  // tensors' types or ranks.
  void Launch(Aclnn op, std::vector<Argument> arguments);
  // There is an argument for each input and output of the kernel's buffers.
  void LaunchKernel(std::shared_ptr<const internal::TiledKernel> kernel,
                    std::vector<Argument> arguments);

  // Specialises the plan on a value. The array is contiguous.
  Tensor Read(const Array& array);
  void UseData();
  // Runs the plan as far as it is written, for work on the host that has to come after that.
  void CatchUp();

  const Target& target() const { return settings_.target; }
  const Chip& chip() const { return *settings_.target.chip; }
  const Assumptions& assumptions() const { return assumptions_; }

  // What the calls from now on are blamed on.
  std::string node;
  // Whether the calls from now on have to run even if nothing reads their results.
  bool pinned = false;

 private:
  Plan& plan_;
  const std::vector<Tensor>& inputs_;
  Execution& execution_;
  Settings settings_;
  Assumptions assumptions_;
};

template <typename... Parts>
void Require(bool condition, const Parts&... parts) {
  if (!condition) throw InvalidInput(parts...);
}

}  // namespace assay::ascend

#endif  // ASSAY_BACKENDS_ASCEND_LOWER_BUILDER_H_
