// Puts a custom kernel on a stream, and runs its blocks on the device's memory.
#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "assay/backends/ascend/simulator/runtime/calls.h"
#include "assay/backends/ascend/simulator/runtime/memory.h"
#include "assay/backends/ascend/simulator/runtime/streams.h"
#include "assay/base/error.h"
#include "assay/device/block_runner.h"

namespace assay::ascend::sim {
namespace {

using internal::KernelBuffer;

class CustomKernel {
 public:
  CustomKernel(const AssaySimKernel& given, int block_count, int32_t device)
      : kept_(given.keep(given.self), given.release),
        run_block_(given.run_block),
        block_count_(block_count) {
    for (const AssaySimKernelBuffer& raw : std::span(given.buffers, given.num_buffers)) {
      const KernelBuffer& buffer =
          buffers_.emplace_back(static_cast<KernelBuffer::Role>(raw.role), raw.index,
                                static_cast<DType>(raw.dtype), Dims(raw.dims, raw.dims + raw.rank),
                                static_cast<Format>(raw.format), raw.zero_padding != 0);
      const std::string& name = names_.emplace_back(buffer.name());
      const size_t size = buffer.byte_size();
      regions_.push_back(size > 0 ? LocateOnDevice(name, raw.address, size, device) : Region());
    }
  }
  CustomKernel(const CustomKernel&) = delete;
  CustomKernel& operator=(const CustomKernel&) = delete;

  std::vector<Access> Accesses() const {
    std::vector<Access> accesses;
    for (size_t i = 0; i < buffers_.size(); ++i) {
      if (regions_[i].size == 0) continue;
      accesses.push_back(buffers_[i].is_written() ? Writes(regions_[i]) : Reads(regions_[i]));
    }
    return accesses;
  }

  void Run() {
    for (size_t i = 0; i < buffers_.size(); ++i) buffers_[i].address = regions_[i].Bytes();
    try {
      // The regions keep their bytes alive, so other threads may go on meanwhile.
      const Unlocked unlocked;
      internal::RunBlocks(buffers_, block_count_, [&](const internal::BlockRun& run) {
        if (const char* failure =
                run_block_(kept_.get(), run.index, run.is_repeat, run.addresses.data()))
          throw BackendFailure(failure);
      });
    } catch (const Error& error) {
      throw Fault(ACL_ERROR_RT_AICORE_EXCEPTION, error.what());
    }
  }

 private:
  std::shared_ptr<void> kept_;
  decltype(AssaySimKernel::run_block) run_block_;
  int block_count_;
  std::vector<KernelBuffer> buffers_;
  // The regions refer to these, and a deque never moves what it holds.
  std::deque<std::string> names_;
  std::vector<Region> regions_;
};

}  // namespace

aclError assaySimLaunchKernelAsync(const char* name, int32_t blocks, const AssaySimKernel* kernel,
                                   aclrtStream stream) {
  CheckArgument(name != nullptr && kernel != nullptr, ACL_ERROR_INVALID_PARAM,
                "the name or the kernel is null");
  const auto queue = UseStream(stream);
  const auto queued = std::make_shared<CustomKernel>(*kernel, blocks, queue->context->device);
  queue->Enqueue(name, queued->Accesses(), [queued] { queued->Run(); });
  return ACL_SUCCESS;
}

}  // namespace assay::ascend::sim
