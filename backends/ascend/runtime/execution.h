// One run of a plan, which may still be growing.
#ifndef ASSAY_BACKENDS_ASCEND_RUNTIME_EXECUTION_H_
#define ASSAY_BACKENDS_ASCEND_RUNTIME_EXECUTION_H_

#include <set>
#include <vector>

#include "assay/backends/ascend/runtime/kernel_launcher.h"
#include "assay/backends/ascend/runtime/plan.h"
#include "assay/backends/ascend/runtime/stream.h"

namespace assay::ascend {

struct Policy {
  bool keep_weights = false;
  bool defer_synchronization = false;
  bool reuse_buffers = false;
};

class Execution {
 public:
  Execution(const Plan& plan, const std::vector<Tensor>& inputs, Stream& stream, Policy policy,
            Host& host)
      : plan_(plan),
        inputs_(inputs),
        stream_(stream),
        policy_(policy),
        kernels_(host, stream, policy.reuse_buffers) {}
  Execution(const Execution&) = delete;
  Execution& operator=(const Execution&) = delete;
  ~Execution() { stream_.Clear(); }

  // Launches the calls that it has not yet launched, and waits for them.
  void CatchUp();
  // Catches up first. The view is contiguous.
  Tensor Read(const View& view);

 private:
  void Place(size_t buffer);
  void RetireIfDead(size_t buffer);
  void Launch(const Call& call);

  const Plan& plan_;
  const std::vector<Tensor>& inputs_;
  Stream& stream_;
  Policy policy_;
  KernelLauncher kernels_;
  size_t next_call_ = 0;
  std::vector<void*> addresses_;
  std::set<size_t> placed_;
};

}  // namespace assay::ascend

#endif  // ASSAY_BACKENDS_ASCEND_RUNTIME_EXECUTION_H_
