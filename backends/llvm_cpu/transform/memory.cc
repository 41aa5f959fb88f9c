#include <algorithm>
#include <map>

#include "assay/backends/llvm_cpu/transform/transforms.h"

namespace assay::llvm_cpu {
namespace {

constexpr int64_t kAlignment = 64;
// Beyond any memory, and far from overflowing.
constexpr int64_t kMaxWorkspaceBytes = int64_t{1} << 56;

// First fit. It keeps the gaps, which are few however many buffers are live.
class Allocator {
 public:
  int64_t Allocate(int64_t bytes) {
    auto gap = gaps_.begin();
    while (gap->second - gap->first < bytes) ++gap;
    const auto [begin, end] = *gap;
    gaps_.erase(gap);
    if (begin + bytes < end) gaps_[begin + bytes] = end;
    return begin;
  }

  void Free(int64_t begin, int64_t bytes) {
    int64_t end = begin + bytes;
    if (const auto following = gaps_.extract(end)) end = following.mapped();
    const auto after = gaps_.lower_bound(begin);
    const bool continues = after != gaps_.begin() && std::prev(after)->second == begin;
    gaps_[continues ? std::prev(after)->first : begin] = end;
  }

 private:
  // From the beginning of each to its end.
  std::map<int64_t, int64_t> gaps_ = {{0, INT64_MAX}};
};

int64_t AlignedBytes(const Buffer& buffer) {
  return (buffer.size * ElementSize(buffer.type) + kAlignment - 1) / kAlignment * kAlignment;
}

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
      const int64_t bytes = AlignedBytes(buffer);
      const bool stays = buffer.kind == Buffer::kPrecomputed;
      int64_t& end = stays ? module.precomputed_bytes : module.workspace_bytes;
      buffer.offset = reuse && !stays ? allocator.Allocate(bytes) : end;
      end = std::max(end, buffer.offset + bytes);
      if (end > kMaxWorkspaceBytes) throw InvalidInput("the graph's values are too large");
    }
    for (const int id : used[step]) {
      const Buffer& buffer = module.buffers[id];
      if (reuse && last_use[id] == step && buffer.kind == Buffer::kTemporary) {
        allocator.Free(buffer.offset, AlignedBytes(buffer));
      }
    }
  }
}

}  // namespace assay::llvm_cpu
