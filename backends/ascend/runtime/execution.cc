#include "assay/backends/ascend/runtime/execution.h"

namespace assay::ascend {

void Execution::Place(size_t buffer) {
  if (placed_.contains(buffer)) return;
  const Buffer& source = plan_.buffers[buffer];
  void*& address = addresses_[buffer];
  if (source.input) {
    address = stream_.Upload(inputs_[*source.input]);
  } else if (!source.constant) {
    address = stream_.AllocatePoisoned(source.bytes, policy_.reuse_buffers);
  } else if (source.is_weight && policy_.keep_weights) {
    address = stream_.Weight(*source.constant);
  } else {
    address = stream_.Upload(*source.constant);
  }
  placed_.insert(buffer);
}

void Execution::RetireIfDead(size_t buffer) {
  const Buffer& source = plan_.buffers[buffer];
  if (source.last_call < next_call_ && source.claim.expired() && placed_.erase(buffer) > 0)
    stream_.Retire(addresses_[buffer]);
}

void Execution::Launch(const Call& call) {
  for (const Argument& argument : call.arguments) {
    for (const View& view : argument.views) Place(view.buffer);
  }
  if (call.kernel) {
    kernels_.Launch(call, addresses_);
  } else {
    stream_.Launch(call, plan_, addresses_, policy_.reuse_buffers);
  }
  for (const Argument& argument : call.arguments) {
    for (const View& view : argument.views) RetireIfDead(view.buffer);
  }
  if (!policy_.defer_synchronization) stream_.Synchronize();
}

void Execution::CatchUp() {
  addresses_.resize(plan_.buffers.size());
  // Those that lowering still claimed at their last call. Only further calls can use their room.
  if (next_call_ < plan_.calls.size()) {
    for (auto buffer = placed_.begin(); buffer != placed_.end();) RetireIfDead(*buffer++);
  }
  while (next_call_ < plan_.calls.size()) {
    const Call& call = plan_.calls[next_call_++];
    try {
      Launch(call);
    } catch (const Error& error) {
      throw call.node.empty() ? error : error.In(call.node);
    }
  }
  try {
    stream_.Synchronize();
  } catch (const Error& error) {
    throw error.In("in queued work (level 0 would name the node)");
  }
}

Tensor Execution::Read(const View& view) {
  CatchUp();
  Tensor tensor(view.dtype, view.dims);
  if (tensor.size() == 0) return tensor;
  Place(view.buffer);
  stream_.Download(
      static_cast<char*>(addresses_[view.buffer]) + view.offset * ElementSize(view.dtype), tensor);
  return tensor;
}

}  // namespace assay::ascend
