// Public: what a custom operator's inference, tiling and kernel each get.
#ifndef ASSAY_OP_CONTEXTS_H_
#define ASSAY_OP_CONTEXTS_H_

#include <cstddef>
#include <cstring>
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "assay/host/host.h"
#include "assay/op/argument_table.h"

namespace assay {

namespace internal {
class GuardedTensor;
}

// Inputs go by parameter, and by item within a dynamic one. What is absent is thrown, by name.
class OpContext {
 public:
  OpContext(Node node, ArgumentTable inputs, std::vector<Type> outputs, Host& host);

  // For its attributes.
  const Node& node() const { return node_; }
  const ArgumentTable& inputs() const { return inputs_; }

  bool HasInput(int parameter) const { return inputs_.Find(parameter) != nullptr; }
  int ListSize(int parameter) const { return inputs_.length(parameter); }
  const Argument& InputArgument(int parameter, int item = 0) const;
  const Type& InputType(int parameter, int item = 0) const {
    return InputArgument(parameter, item).type;
  }
  // Throws if its elements are not known yet, or are on the device.
  const Tensor& Input(int parameter, int item = 0) const;

  const std::vector<Type>& output_types() const { return outputs_; }

  // Logs "[<operator>][<node name>] <message>".
  void Log(LogLevel level, std::string_view message) const;

 protected:
  void CheckOutput(int index) const;

  Node node_;
  ArgumentTable inputs_;
  std::vector<Type> outputs_;
  Host* host_;
};

class InferContext : public OpContext {
 public:
  using OpContext::OpContext;

  void SetOutput(int index, const Type& type);
};

// How a kernel is to divide its work. It is decided once the shapes are known.
struct Tiling {
  int block_count = 1;
  std::vector<size_t> workspace_sizes;
  std::string data;

  template <typename T>
  void SetData(const T& plain) {
    static_assert(std::is_trivially_copyable_v<T>, "tiling data is copied as bytes");
    data.assign(reinterpret_cast<const char*>(&plain), sizeof(T));
  }
  // Throws if the data has another size.
  template <typename T>
  T Data() const {
    static_assert(std::is_trivially_copyable_v<T>, "tiling data is copied as bytes");
    CheckDataSize(sizeof(T));
    T plain;
    std::memcpy(&plain, data.data(), sizeof(T));
    return plain;
  }

 private:
  void CheckDataSize(size_t size) const;
};

class TilingContext : public OpContext {
 public:
  using OpContext::OpContext;

  Tiling& tiling() { return tiling_; }

 private:
  Tiling tiling_;
};

class KernelContext : public OpContext {
 public:
  // Has the host reserve the workspaces, and throws Unavailable if it has too little.
  KernelContext(OpContext call, Tiling tiling);

  const Tiling& tiling() const { return tiling_; }
  // Filled with 0xff, so that nothing can count on zeros.
  std::span<std::byte> Workspace(int index) const;

  // A tensor of the inferred type, every element of which is to be written. They start as NaN or
  // another unlikely value. Throws if inference left its shape open.
  Tensor Output(int index);
  void SetOutput(int index, Value value);
  // Throws if the kernel left one out or unwritten in part, gave one that contradicts its inferred
  // type, or wrote just outside an output or a workspace.
  const std::vector<Value>& Outputs() const;

 private:
  using Guarded = std::shared_ptr<const internal::GuardedTensor>;

  void CheckWrites() const;

  Tiling tiling_;
  std::vector<std::shared_ptr<void>> reservations_;
  std::vector<Guarded> workspaces_;
  // An entry is null unless Output() has made that output.
  std::vector<Guarded> made_outputs_;
  std::vector<Value> values_;
};

namespace internal {
std::string KernelLogText(const Node& node, std::string_view message);
// Throws Unavailable if the host has too little memory.
std::shared_ptr<void> AllocateWorkspace(const Node& node, size_t size, Host& host);
// Lays a node's arguments out by parameter, as OpDef::inputs describes.
ArgumentTable LayOut(std::vector<ParamKind> descriptors, const Node& node,
                     std::span<const std::optional<Argument>> arguments);
}  // namespace internal

}  // namespace assay

#endif  // ASSAY_OP_CONTEXTS_H_
