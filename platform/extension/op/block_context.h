// Public: what one block of a custom kernel gets, and what such a kernel declares of its ports.
#ifndef ASSAY_OP_BLOCK_CONTEXT_H_
#define ASSAY_OP_BLOCK_CONTEXT_H_

#include <cstddef>
#include <optional>
#include <span>
#include <string_view>
#include <type_traits>
#include <vector>

#include "assay/host/host.h"
#include "assay/ir/annotations.h"

namespace assay {

struct InputPort {
  // Without one, the kernel gets the format that each node declares, or else ND.
  std::optional<Format> format;
  // If this is set, the format's padding may hold anything. Otherwise it holds zeros.
  bool ignores_padding = false;
  // Set this if inference or tiling reads the input's elements.
  bool value_dependent = false;
};

struct OutputPort {
  std::optional<Format> format;
  // If this is set, the blocks write zeros to all of the format's padding. Otherwise they may leave
  // anything there.
  bool zeroes_padding = false;
};

// As on a device, a block has its number, its memory and the tiling data, and no attributes.
// Tensors go by the node's own ports, and have the stored shape of their format. They are valid
// until the block returns. What is absent is thrown, by name.
class BlockContext {
 public:
  struct Memory {
    std::vector<std::optional<Tensor>> inputs;
    std::vector<std::optional<Tensor>> outputs;
    std::vector<Tensor> workspaces;
    std::string_view tiling_data;
  };

  BlockContext(int index, int count, Memory memory, Host& host);

  // Blocks are numbered from 0 to count() - 1.
  int index() const { return index_; }
  int count() const { return count_; }

  bool HasInput(int port) const;
  bool HasOutput(int port) const;
  const Tensor& Input(int port) const;
  // Each is the whole buffer, which all blocks share. A block may read only what it has written.
  Tensor Output(int port) const;
  std::span<std::byte> Workspace(int index) const;

  // Throws if the data has another size.
  template <typename T>
  T TilingData() const {
    static_assert(std::is_trivially_copyable_v<T>, "tiling data is copied as bytes");
    T plain;
    CopyTilingData(&plain, sizeof(T));
    return plain;
  }

  // Logs "[<operator>][<node name>] <message>".
  void Log(LogLevel level, std::string_view message) const;

  const Memory& memory() const { return memory_; }
  Host& host() const { return *host_; }

 private:
  void CopyTilingData(void* to, size_t size) const;

  int index_;
  int count_;
  Memory memory_;
  Host* host_;
};

}  // namespace assay

#endif  // ASSAY_OP_BLOCK_CONTEXT_H_
