// Public: the stub of CANN's runtime and operators. In a test, use it through scoped_ascend.h.
#ifndef ASSAY_BACKENDS_ASCEND_STUB_DEVICE_STUB_H_
#define ASSAY_BACKENDS_ASCEND_STUB_DEVICE_STUB_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "assay/backends/ascend/cann/types.h"
#include "assay/stub/api_stub.h"

namespace assay::ascend {

// The pattern for every operator's second phase, which puts it on a stream.
inline constexpr char kLaunches[] = "aclnn*|!*GetWorkspaceSize|!aclnnInit|!aclnnFinalize";

// Parameters have the names of cann/functions.h. Traces show a tensor as
// "float32[1,3,8,8] NCHW at devPtr#2+64", a scalar as "float32 0.5" and an array as "[1,1]", and
// its leaks are memory, handles, executors, streams, events and contexts. On the simulator, each
// report of misuse is kept with the call that brought it to light.
class DeviceStub : public ApiStub {
 public:
  explicit DeviceStub(Host& parent);
  ~DeviceStub() override;

  // aclrtMalloc fails with 207001 rather than take the memory that was allocated under this stub
  // beyond so many bytes.
  void CapMemory(size_t bytes);
  size_t bytes_in_use() const;
  size_t peak_bytes() const;

  // The nth of these calls, which must be ones that queue work, succeeds but does nothing. The next
  // synchronisation of its stream, or of the device, returns `code`.
  void FailAtSync(const std::string& functions, int64_t nth = 1,
                  aclError code = ACL_ERROR_RT_AICORE_EXCEPTION);
  // Likewise, but that work never ends, and the device's fault lasts until aclrtResetDeviceForce,
  // beyond the life of this stub: see assaySimFailUntilReset. Only the simulator can do this.
  void FailUntilReset(const std::string& functions, int64_t nth = 1);

  // A destructor needs its context back, and has nobody to report to.
  std::string MayBeRetried() const override { return "aclrtSetCurrentContext"; }

 protected:
  void Perform(ApiCall& call) override;
  void Refuse(ApiCall& call, int64_t code) override;
  std::string Label(const ApiCall& call, const std::string& name) override;

 private:
  struct State;

  // These return false if the call is not to reach the library.
  bool Admit(ApiCall& call);
  bool AdmitLaunch(const ApiCall& call);
  void OpenWatch(const ApiCall& call);
  void PerformWatched(ApiCall& call);
  void TakeNote(ApiCall& call);
  void Drop(const ApiCall& launch);
  std::string DescribeTensor(const ApiCall& call) const;

  std::unique_ptr<State> state_;
};

}  // namespace assay::ascend

#endif  // ASSAY_BACKENDS_ASCEND_STUB_DEVICE_STUB_H_
