#include "assay/op/global_data.h"

#include <cstring>

#include "assay/base/error.h"
#include "assay/device/kernel_launch.h"
#include "assay/op/block_kernel.h"

namespace assay {

std::shared_ptr<const internal::KernelLaunch> GlobalData::LaunchTiled(
    const internal::TiledKernel& tiled, const std::vector<void*>& addresses, int stream) {
  using Role = internal::KernelBuffer::Role;
  const std::shared_ptr<const internal::BlockKernel> kernel =
      internal::FindBlockKernel(tiled.node, *this);
  if (!kernel) throw Unavailable("the host has no block kernel for ", Describe(tiled.node));

  const auto launch = std::make_shared<internal::KernelLaunch>(
      internal::KernelLaunch{Describe(tiled.node), tiled.tiling.block_count, tiled.buffers});
  launch->run_block = [this, kernel, tiled](const internal::BlockRun& run) {
    internal::RunBlock(*kernel, tiled, run, *this);
  };
  for (size_t i = 0; i < launch->buffers.size(); ++i) {
    internal::KernelBuffer& buffer = launch->buffers[i];
    const size_t size = buffer.byte_size();
    if (size == 0) continue;
    if (buffer.role == Role::kInput || buffer.role == Role::kOutput) {
      buffer.address = addresses.at(i);
      continue;
    }
    if (buffer.role == Role::kWorkspace) {
      launch->memory.push_back(AllocateAt(Placement::kDevice, size));
    } else {
      Tensor data(buffer.dtype, buffer.dims);
      std::memcpy(data.mutable_data(), tiled.tiling.data.data(), size);
      launch->memory.push_back(Upload(data));
    }
    buffer.address = launch->memory.back().get();
    if (buffer.address == nullptr) {
      throw Unavailable("no memory for ", buffer.name(), " of ", tiled.node.op, ", which has ",
                        size, " bytes");
    }
  }
  Enqueue(launch, stream);
  return launch;
}

}  // namespace assay
