#include "assay/device/block_runner.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <optional>
#include <vector>

#include "assay/base/error.h"
#include "assay/base/text.h"
#include "assay/device/format.h"
#include "assay/device/guarded_copy.h"

namespace assay::internal {
namespace {

using Role = KernelBuffer::Role;

constexpr int kNoBlock = -1;

constexpr int kCopies = 3;

// Returns bytes that make a NaN of every float, nearly the type's highest value, which wins a
// maximum, and nearly its lowest. They differ between buffers, or copying from beyond one to beyond
// another would not show.
std::array<std::byte, kCopies> FillsOf(const KernelBuffer& buffer) {
  int id = 0;
  if (buffer.role == Role::kOutput) id = 1 + buffer.index % 7;
  if (buffer.role == Role::kWorkspace) id = 8 + buffer.index % 8;
  // A workspace has no type of its own, and these bytes are large as floats and as integers.
  int high = 0x7b - id % 4;
  int low = 0xfb - id / 4;
  if (!IsFloat(buffer.dtype) && buffer.role != Role::kWorkspace) {
    high = (IsSignedInteger(buffer.dtype) ? 0x7f : 0xfe) - id % 4;
    low = (IsSignedInteger(buffer.dtype) ? 0x80 : 0) + id / 4;
  }
  return {std::byte{0xff}, static_cast<std::byte>(high), static_cast<std::byte>(low)};
}

// A block that overruns a buffer does so by about its share of the work.
size_t GuardSize(std::span<const KernelBuffer> buffers, int block_count) {
  size_t largest = 0;
  for (const KernelBuffer& buffer : buffers) largest = std::max(largest, buffer.byte_size());
  return std::clamp(2 * largest / std::max(block_count, 1), size_t{64} << 10, size_t{16} << 20);
}

// One buffer, with its copies and the block that has written each element.
class WatchedBuffer {
 public:
  WatchedBuffer(const KernelBuffer& buffer, size_t guard_size)
      : buffer_(buffer),
        stored_(buffer.dtype, buffer.stored_dims(), {std::shared_ptr<void>(), buffer.address}),
        width_(ElementSize(buffer.dtype)),
        fills_(FillsOf(buffer)),
        copies_{GuardedCopy(stored_.byte_size(), guard_size, fills_[0]),
                GuardedCopy(stored_.byte_size(), guard_size, fills_[1]),
                GuardedCopy(stored_.byte_size(), guard_size, fills_[2])} {
    if (stored_.size() != NumElements(buffer.dims)) {
      padding_.assign(stored_.size(), true);
      for (const int64_t element : StoredOffsets(buffer.dtype, buffer.dims, buffer.format))
        padding_[element] = false;
    }
    if (buffer.is_written()) {
      writers_.assign(stored_.size(), kNoBlock);
    } else if (stored_.size() > 0) {
      CopyInput();
    }
  }

  const KernelBuffer& buffer() const { return buffer_; }
  void* address(int copy) const { return copies_[copy].data(); }

  std::string Value(int copy, int64_t element) const {
    return {reinterpret_cast<const char*>(copies_[copy].data()) + element * width_, width_};
  }

  // Returns the element's place in the stored shape, or a byte's offset.
  std::string Place(int64_t element) const {
    if (buffer_.role == Role::kWorkspace || buffer_.role == Role::kTilingData)
      return StrCat("offset ", element);
    Dims at = stored_.dims();
    for (size_t axis = at.size(); axis-- > 0; element /= stored_.dims()[axis])
      at[axis] = element % stored_.dims()[axis];
    return StrCat(at);
  }

  // Says what a result depends on if it changes with this buffer's copy.
  std::string UndefinedPart() const {
    if (buffer_.is_written())
      return StrCat("a part of ", buffer_.name(),
                    " that the block has not written, or on memory outside it");
    const bool has_filled_padding = !padding_.empty() && !buffer_.zero_padding;
    return StrCat("memory outside ", buffer_.name(),
                  has_filled_padding ? ", or on its padding, which it is declared to ignore" : "");
  }

  void RequireNoStrayWrite(int copy, int block) const {
    if (const auto stray = copies_[copy].FindStrayWrite()) {
      throw BackendFailure("block ", block, " wrote up to ", *stray, " of ", buffer_.name(),
                           ", which has ", Counted(stored_.byte_size(), "byte"));
    }
    if (buffer_.is_written()) return;
    if (const std::vector<int64_t> changed = ChangedElements(); !changed.empty())
      throw BackendFailure("block ", block, " wrote to ", buffer_.name(), ", at ",
                           Place(changed[0]));
  }

  // Returns those that differ from their first value in any copy.
  std::vector<int64_t> ChangedElements() const {
    std::vector<int64_t> changed;
    const auto per_chunk = static_cast<int64_t>(GuardedCopy::kChunkBytes / width_);
    for (size_t chunk = 0; chunk < copies_[0].chunk_count(); ++chunk) {
      const auto in_chunk = [&](const GuardedCopy& copy) { return copy.ChunkHasChanged(chunk); };
      if (std::ranges::none_of(copies_, in_chunk)) continue;
      const int64_t first = static_cast<int64_t>(chunk) * per_chunk;
      for (int64_t i = first; i < std::min(first + per_chunk, stored_.size()); ++i) {
        const auto here = [&](const GuardedCopy& copy) {
          return copy.HasChanged(i * width_, width_);
        };
        if (std::ranges::any_of(copies_, here)) changed.push_back(i);
      }
    }
    return changed;
  }

  // Notes the block as their writer, and copies them to the buffer itself.
  void Commit(const std::vector<int64_t>& elements, int block) {
    for (const int64_t element : elements) {
      if (const int other = writers_[element]; other != kNoBlock) {
        const auto is_shared = [&](int64_t i) { return writers_[i] == other; };
        throw BackendFailure(
            "block ", block, " wrote ", Counted(std::ranges::count_if(elements, is_shared), unit()),
            " of ", buffer_.name(), " that block ", other, " also wrote, from ", Place(element));
      }
      writers_[element] = block;
      std::memcpy(static_cast<std::byte*>(buffer_.address) + element * width_,
                  copies_[0].data() + element * width_, width_);
    }
  }

  // Returns the first of these that is a result, and on which `copy` disagrees with the first.
  std::optional<int64_t> FindUnstable(const std::vector<int64_t>& elements, int copy) const {
    for (const int64_t element : elements) {
      const size_t offset = element * width_;
      if (IsResult(element) &&
          std::memcmp(copies_[0].data() + offset, copies_[copy].data() + offset, width_) != 0)
        return element;
    }
    return std::nullopt;
  }

  void RestoreCopies() {
    for (GuardedCopy& copy : copies_) {
      for (size_t chunk = 0; buffer_.is_written() && chunk < copy.chunk_count(); ++chunk) {
        if (copy.ChunkHasChanged(chunk)) copy.RestoreChunk(chunk);
      }
    }
  }

  void RequireComplete(int block_count) const {
    if (buffer_.role != Role::kOutput) return;
    for (const bool padding : {false, true}) {
      int64_t first = 0;
      int64_t missing = 0;
      for (int64_t i = stored_.size(); i-- > 0;) {
        if (writers_[i] != kNoBlock || !IsResult(i) || IsPadding(i) != padding) continue;
        first = i;
        ++missing;
      }
      if (missing == 0) continue;
      throw BackendFailure("no block wrote ", Counted(missing, "element"), " of ",
                           padding ? PaddingDeclaredZero() : buffer_.name(), ", from ",
                           Place(first), "; ", NearestWriter(first, block_count));
    }
    if (const auto dirty = FindDirtyPadding()) {
      throw BackendFailure("block ", writers_[*dirty], " wrote ", ElementToString(stored_, *dirty),
                           " to ", PaddingDeclaredZero(), ", at ", Place(*dirty));
    }
  }

 private:
  const char* unit() const { return buffer_.role == Role::kWorkspace ? "byte" : "element"; }
  bool IsPadding(int64_t element) const { return !padding_.empty() && padding_[element]; }
  bool IsResult(int64_t element) const {
    return buffer_.role == Role::kOutput && (buffer_.zero_padding || !IsPadding(element));
  }
  std::string PaddingDeclaredZero() const {
    return StrCat("the padding of ", buffer_.name(), ", which is declared to be zero");
  }

  std::optional<int64_t> FindDirtyPadding() const {
    if (padding_.empty() || !buffer_.zero_padding) return std::nullopt;
    const std::vector<int64_t> dirty = DirtyPadding(stored_, buffer_.dims, buffer_.format);
    return dirty.empty() ? std::nullopt : std::optional(dirty[0]);
  }

  void CopyInput() {
    if (const auto dirty = FindDirtyPadding()) {
      throw BackendFailure("the kernel may rely on zeros in the padding of ", buffer_.name(),
                           ", but was given ", ElementToString(stored_, *dirty), " at ",
                           Place(*dirty));
    }
    for (size_t copy = 0; copy < copies_.size(); ++copy) {
      std::byte* data = copies_[copy].data();
      std::memcpy(data, buffer_.address, stored_.byte_size());
      for (size_t i = 0; !buffer_.zero_padding && i < padding_.size(); ++i) {
        if (padding_[i]) std::fill_n(data + i * width_, width_, fills_[copy]);
      }
      copies_[copy].KeepContents();
    }
  }

  // The block next to a gap is most likely the one that should have filled it.
  std::string NearestWriter(int64_t element, int block_count) const {
    const auto name = [&](int64_t i) {
      return StrCat("block ", writers_[i], writers_[i] + 1 == block_count ? ", the last," : "");
    };
    for (int64_t i = element; i-- > 0;) {
      if (writers_[i] != kNoBlock) return StrCat(name(i), " stopped at ", Place(i));
    }
    for (int64_t i = element; i < stored_.size(); ++i) {
      if (writers_[i] != kNoBlock) return StrCat(name(i), " started at ", Place(i));
    }
    if (block_count == 0) return "the tiling has no blocks";
    return block_count == 1 ? "block 0 wrote nothing there"
                            : StrCat("blocks 0 to ", block_count - 1, " wrote nothing there");
  }

  const KernelBuffer& buffer_;
  // This is a view of the buffer itself.
  Tensor stored_;
  size_t width_;
  std::array<std::byte, kCopies> fills_;
  std::array<GuardedCopy, kCopies> copies_;
  // This is empty if there is no padding.
  std::vector<bool> padding_;
  std::vector<int> writers_;
};

class BlockRunner {
 public:
  BlockRunner(std::span<const KernelBuffer> buffers, int block_count,
              const BlockRunFunction& run_block)
      : block_count_(block_count), run_block_(run_block) {
    const size_t guard_size = GuardSize(buffers, block_count);
    buffers_.reserve(buffers.size());
    for (const KernelBuffer& buffer : buffers) buffers_.emplace_back(buffer, guard_size);
  }

  void RunAll() {
    for (int block = 0; block < block_count_; ++block) RunAndCheck(block);
    for (const WatchedBuffer& buffer : buffers_) buffer.RequireComplete(block_count_);
  }

 private:
  std::vector<void*> Addresses(int copy) const {
    std::vector<void*> addresses;
    for (const WatchedBuffer& buffer : buffers_) addresses.push_back(buffer.address(copy));
    return addresses;
  }

  void Run(const BlockRun& run) const {
    try {
      run_block_(run);
    } catch (...) {
      throw BackendFailure("block ", run.index, " failed: ", CurrentError().what());
    }
  }

  void RunAndCheck(int block) {
    for (int copy = 0; copy < kCopies; ++copy) {
      Run({block, /*is_repeat=*/copy > 0, Addresses(copy)});
      for (const WatchedBuffer& buffer : buffers_) buffer.RequireNoStrayWrite(copy, block);
    }
    for (WatchedBuffer& buffer : buffers_) {
      if (!buffer.buffer().is_written()) continue;
      const std::vector<int64_t> written = buffer.ChangedElements();
      buffer.Commit(written, block);
      for (int copy = 1; copy < kCopies; ++copy) {
        const std::optional<int64_t> element = buffer.FindUnstable(written, copy);
        if (!element) continue;
        throw BackendFailure("what block ", block, " wrote to ", buffer.buffer().name(), " at ",
                             buffer.Place(*element), " ", FindCause(block, buffer, *element, copy));
      }
    }
    for (WatchedBuffer& buffer : buffers_) buffer.RestoreCopies();
  }

  // Runs the block on the first copies again, and then with one buffer at a time in `copy`.
  std::string FindCause(int block, const WatchedBuffer& output, int64_t element, int copy) {
    const std::string first = output.Value(0, element);
    const auto differs_with = [&](const WatchedBuffer* swapped) {
      std::vector<void*> addresses;
      for (WatchedBuffer& buffer : buffers_) {
        buffer.RestoreCopies();
        addresses.push_back(buffer.address(&buffer == swapped ? copy : 0));
      }
      Run({block, /*is_repeat=*/true, addresses});
      return output.Value(&output == swapped ? copy : 0, element) != first;
    };
    if (differs_with(nullptr)) return "changes when the block runs again on the same memory";
    for (const WatchedBuffer& buffer : buffers_) {
      if (differs_with(&buffer)) return "depends on " + buffer.UndefinedPart();
    }
    return "depends on memory that it has neither been given nor written";
  }

  int block_count_;
  const BlockRunFunction& run_block_;
  std::vector<WatchedBuffer> buffers_;
};

}  // namespace

Dims KernelBuffer::stored_dims() const { return StoredDims(dtype, dims, format); }

size_t KernelBuffer::byte_size() const { return NumElements(stored_dims()) * ElementSize(dtype); }

std::string KernelBuffer::name() const {
  if (role == Role::kTilingData) return "the tiling data";
  return StrCat(role == Role::kInput    ? "input "
                : role == Role::kOutput ? "output "
                                        : "workspace ",
                index);
}

void RunBlocks(std::span<const KernelBuffer> buffers, int block_count,
               const BlockRunFunction& run_block) {
  BlockRunner(buffers, block_count, run_block).RunAll();
}

}  // namespace assay::internal
