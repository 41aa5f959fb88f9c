#include "assay/op/block_context.h"

#include <utility>

#include "assay/base/error.h"

namespace assay {

BlockContext::BlockContext(int index, int count, Memory memory, Host& host)
    : index_(index), count_(count), memory_(std::move(memory)), host_(&host) {}

bool BlockContext::HasInput(int port) const {
  return port >= 0 && port < std::ssize(memory_.inputs) && memory_.inputs[port].has_value();
}

bool BlockContext::HasOutput(int port) const {
  return port >= 0 && port < std::ssize(memory_.outputs) && memory_.outputs[port].has_value();
}

const Tensor& BlockContext::Input(int port) const {
  if (!HasInput(port)) throw InvalidInput("the node has no input ", port);
  return *memory_.inputs[port];
}

Tensor BlockContext::Output(int port) const {
  if (!HasOutput(port)) throw InvalidInput("the node has no output ", port);
  return *memory_.outputs[port];
}

std::span<std::byte> BlockContext::Workspace(int index) const {
  if (index < 0 || index >= std::ssize(memory_.workspaces))
    throw InvalidInput("the tiling asked for no workspace ", index);
  return Tensor(memory_.workspaces[index]).mutable_elements<std::byte>();
}

void BlockContext::Log(LogLevel level, std::string_view message) const {
  host_->Log(level, "kernel", message);
}

void BlockContext::CopyTilingData(void* to, size_t size) const {
  if (size != memory_.tiling_data.size())
    throw InvalidInput("the tiling data has ", memory_.tiling_data.size(), " bytes, not ", size);
  memory_.tiling_data.copy(static_cast<char*>(to), size);
}

}  // namespace assay
