// Small tensors and two operators, with which the tests of the runtime queue work and misuse it.
#ifndef ASSAY_BACKENDS_ASCEND_SIMULATOR_TESTS_RUNTIME_FIXTURE_H_
#define ASSAY_BACKENDS_ASCEND_SIMULATOR_TESTS_RUNTIME_FIXTURE_H_

#include <cmath>
#include <cstdint>
#include <string>
#include <vector>

#include "assay/backends/ascend/simulator/tests/fixture.h"

namespace assay::ascend {

using Floats = std::vector<float>;
inline constexpr auto kPolicy = ACL_MEM_MALLOC_HUGE_FIRST;
inline constexpr auto kToDevice = ACL_MEMCPY_HOST_TO_DEVICE;
inline constexpr auto kToHost = ACL_MEMCPY_DEVICE_TO_HOST;
// Every tensor here is two floats.
inline constexpr size_t kBytes = 8;

#define EXPECT_MISUSE(call, code, kind) \
  EXPECT_EQ(call, code);                \
  EXPECT_TRUE(Reported(ASSAY_SIM_##kind))

inline aclTensor* Describe(void* memory, int64_t offset = 0) {
  const int64_t dims[] = {2};
  return aclCreateTensor(dims, 1, ACL_FLOAT, nullptr, offset, ACL_FORMAT_ND, nullptr, 0, memory);
}

inline Floats Read(const void* memory) {
  Floats values(2);
  EXPECT_OK(aclrtMemcpy(values.data(), kBytes, memory, kBytes, kToHost));
  return values;
}

inline bool IsPoison(const void* memory) {
  const Floats values = Read(memory);
  return std::isnan(values[0]) && std::isnan(values[1]);
}

// The executor of an operator, and the descriptors that it needs until its launch.
struct Planned {
  // Flip needs a workspace, and Neg none.
  Planned(void* from, void* to, bool flip = false) : in(Describe(from)), out(Describe(to)) {
    EXPECT_OK(flip ? aclnnFlipGetWorkspaceSize(in, axes, out, &bytes, &executor)
                   : aclnnNegGetWorkspaceSize(in, out, &bytes, &executor));
  }
  ~Planned() {
    aclDestroyTensor(in);
    aclDestroyTensor(out);
    aclDestroyIntArray(axes);
  }

  int64_t axis = 0;
  aclIntArray* axes = aclCreateIntArray(&axis, 1);
  aclTensor* in;
  aclTensor* out;
  uint64_t bytes = 0;
  aclOpExecutor* executor = nullptr;
};

inline aclnnStatus Negate(void* from, void* to, aclrtStream stream) {
  return aclnnNeg(nullptr, 0, Planned(from, to).executor, stream);
}

// x_ holds {1, 2}, and y_ and z_ are not yet written.
class Runtime : public Simulator {
 protected:
  void SetUp() override {
    Simulator::SetUp();
    x_ = Allocate(kBytes, Floats{1, 2}.data());
    y_ = Allocate(kBytes);
    z_ = Allocate(kBytes);
  }

  // There is one report, of this kind, and the calling thread has a message. Clears both.
  testing::AssertionResult Reported(AssaySimMisuse kind) {
    const std::string reports = assaySimListMisuse(scope_);
    const std::string message = RecentError();
    const bool one = assaySimCountMisuse(scope_, kind) == 1 &&
                     assaySimCountMisuse(scope_, ASSAY_SIM_ANY_MISUSE) == 1;
    assaySimClearMisuse(scope_);
    return testing::AssertionResult(one && (message + "\n").ends_with(reports))
           << "reports: " << reports << "message: " << message;
  }

  void* x_ = nullptr;
  void* y_ = nullptr;
  void* z_ = nullptr;
  float host_[4] = {};
};

}  // namespace assay::ascend

#endif  // ASSAY_BACKENDS_ASCEND_SIMULATOR_TESTS_RUNTIME_FIXTURE_H_
