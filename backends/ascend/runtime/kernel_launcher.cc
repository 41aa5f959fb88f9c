#include "assay/backends/ascend/runtime/kernel_launcher.h"

#include "assay/backends/ascend/simulator/queue_kernel.h"
#include "assay/op/block_kernel.h"

namespace assay::ascend {
namespace {

// The stream owns all device memory.
std::shared_ptr<void> Borrowed(void* block) { return {std::shared_ptr<void>(), block}; }

}  // namespace

void KernelLauncher::Launch(const Call& call, const std::vector<void*>& addresses) {
  const ProfileRange range(*this, call.kernel->node.qualified_op());
  std::vector<void*> ports;
  for (const Argument& argument : call.arguments)
    ports.push_back(argument.views.empty() ? nullptr : addresses[argument.views[0].buffer]);
  for (const std::shared_ptr<void>& block :
       launches_.emplace_back(LaunchTiled(*call.kernel, ports))->memory)
    stream_.Retire(block.get());
}

std::shared_ptr<void> KernelLauncher::AllocateAt(Placement placement, size_t size) {
  return placement == Placement::kHost ? Allocate(size)
                                       : Borrowed(stream_.Allocate(size, reuse_buffers_));
}

std::shared_ptr<void> KernelLauncher::Upload(const Tensor& tensor) {
  return Borrowed(stream_.Upload(tensor));
}

void KernelLauncher::Enqueue(const std::shared_ptr<const internal::KernelLaunch>& launch,
                             int /*stream*/) {
  if (!stream_.simulated()) return RunOnHost(*launch);
  stream_.Enqueue(kLaunchKernelFunction, [&](void* function, aclrtStream stream) {
    return QueueKernel(function, launch, stream);
  });
}

void KernelLauncher::RunOnHost(const internal::KernelLaunch& launch) {
  using Role = internal::KernelBuffer::Role;
  stream_.Synchronize();
  std::vector<internal::KernelBuffer> on_host = launch.buffers;
  std::vector<Tensor> copies;
  for (internal::KernelBuffer& buffer : on_host) {
    Tensor& copy = copies.emplace_back(buffer.dtype, buffer.stored_dims());
    if (!buffer.is_written() && copy.size() > 0) stream_.Download(buffer.address, copy);
    buffer.address = copy.mutable_data();
  }
  internal::RunBlocks(on_host, launch.block_count, launch.run_block);
  // The kernel may have run a model of its own.
  stream_.MakeCurrent();
  for (size_t i = 0; i < copies.size(); ++i) {
    if (on_host[i].role == Role::kOutput && copies[i].size() > 0)
      stream_.CopyToDevice(launch.buffers[i].address, copies[i]);
  }
}

}  // namespace assay::ascend
