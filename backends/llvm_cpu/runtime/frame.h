// The values of one run of one graph.
#ifndef ASSAY_BACKENDS_LLVM_CPU_RUNTIME_FRAME_H_
#define ASSAY_BACKENDS_LLVM_CPU_RUNTIME_FRAME_H_

#include <string>
#include <unordered_map>
#include <utility>

#include "assay/base/error.h"
#include "assay/ir/graph.h"
#include "assay/ir/value.h"

namespace assay::llvm_cpu {

class Frame {
 public:
  // `outer` is the frame around a subgraph.
  Frame(const Graph& graph, const Frame* outer) : graph_(graph), outer_(outer) {}

  void Set(const std::string& name, Value value) { values_[name] = std::move(value); }
  void Release(const std::string& name) { values_.erase(name); }

  // None for an empty name.
  Value Get(const std::string& name) const {
    if (name.empty()) return {};
    if (const auto found = values_.find(name); found != values_.end()) return found->second;
    if (const Tensor* constant = graph_.FindConstant(name)) return *constant;
    if (outer_ == nullptr) throw InvalidInput("the value '", name, "' is not defined");
    return outer_->Get(name);
  }

  // Whether the value is the same in every run.
  bool IsConstant(const std::string& name) const {
    if (values_.contains(name)) return false;
    return graph_.constants.contains(name) || (outer_ != nullptr && outer_->IsConstant(name));
  }

 private:
  const Graph& graph_;
  const Frame* outer_;
  std::unordered_map<std::string, Value> values_;
};

}  // namespace assay::llvm_cpu

#endif  // ASSAY_BACKENDS_LLVM_CPU_RUNTIME_FRAME_H_
