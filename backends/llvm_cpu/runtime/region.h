// A run of consecutive nodes, compiled together for the values that it was first given.
#ifndef ASSAY_BACKENDS_LLVM_CPU_RUNTIME_REGION_H_
#define ASSAY_BACKENDS_LLVM_CPU_RUNTIME_REGION_H_

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "assay/backends/llvm_cpu/lower/op.h"
#include "assay/backends/llvm_cpu/runtime/code.h"
#include "assay/backends/llvm_cpu/runtime/frame.h"

namespace assay::llvm_cpu {

class Region {
 public:
  // Whether a value is still needed when the first `count` nodes have run.
  using Liveness = std::function<bool(const std::string& value, size_t count)>;

  // Compiles as many of `nodes`, which all have lowerings, as it can, and at least one. It stops
  // where a shape depends on what the earlier ones compute from data.
  Region(std::span<const Node> nodes, const Frame& frame, const Liveness& is_live, Session& session,
         Host& host);

  size_t node_count() const { return node_count_; }

  // Whether the code is right for these values.
  bool Accepts(const Frame& frame) const;
  void Run(Frame& frame, Session& session) const;

 private:
  class Tracer;

  struct Input {
    std::string name;
    Array array;
    // If they determine a shape.
    std::optional<Tensor> contents;
  };

  struct Output {
    std::string name;
    Array array;
    std::optional<DynamicLength> length;
  };

  size_t node_count_ = 0;
  std::vector<Input> inputs_;
  std::vector<Output> outputs_;
  Code code_;
};

}  // namespace assay::llvm_cpu

#endif  // ASSAY_BACKENDS_LLVM_CPU_RUNTIME_REGION_H_
