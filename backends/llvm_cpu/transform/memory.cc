#include <algorithm>
#include <map>

#include "assay/backends/llvm_cpu/transform/transforms.h"

namespace assay::llvm_cpu {
namespace {

constexpr int64_t kAlignment = 64;
// Beyond any memory, and far from overflowing.
constexpr int64_t kMaxWorkspaceBytes = int64_t{1} << 56;

// First fit.
class Allocator {
 public:
  int64_t Allocate(int64_t bytes) {
    int64_t offset = 0;
    for (const auto& [begin, end] : taken_) {
      if (begin - offset >= bytes) break;
      offset = end;
    }
    taken_[offset] = offset + bytes;
    return offset;
  }

  void Free(int64_t offset) { taken_.erase(offset); }

 private:
  std::map<int64_t, int64_t> taken_;
};

}  // namespace

void PlanMemory(Module& module, bool reuse) {
  std::vector<std::vector<int>> used;
  std::vector<size_t> last_use(module.buffers.size());
  for (const Kernel& kernel : module.kernels) {
    used.push_back(BuffersUsed(kernel));
    std::erase_if(used.back(), [&](int id) {
      const Buffer::Kind kind = module.buffers[id].kind;
      return kind != Buffer::kTemporary && kind != Buffer::kPrecomputed;
    });
    for (const int id : used.back()) last_use[id] = used.size() - 1;
  }
  Allocator allocator;
  std::vector<bool> placed(module.buffers.size());
  module.workspace_bytes = module.precomputed_bytes = 0;
  for (size_t step = 0; step < used.size(); ++step) {
    for (const int id : used[step]) {
      if (placed[id]) continue;
      placed[id] = true;
      Buffer& buffer = module.buffers[id];
      const int64_t bytes =
          (buffer.size * ElementSize(buffer.type) + kAlignment - 1) / kAlignment * kAlignment;
      const bool stays = buffer.kind == Buffer::kPrecomputed;
      int64_t& end = stays ? module.precomputed_bytes : module.workspace_bytes;
      buffer.offset = reuse && !stays ? allocator.Allocate(bytes) : end;
      end = std::max(end, buffer.offset + bytes);
      if (end > kMaxWorkspaceBytes) throw InvalidInput("the graph's values are too large");
    }
    for (const int id : used[step]) {
      const Buffer& buffer = module.buffers[id];
      if (last_use[id] == step && buffer.kind == Buffer::kTemporary) allocator.Free(buffer.offset);
    }
  }
}

}  // namespace assay::llvm_cpu
