// Public: the contexts that a custom operator's functions get, without a graph.
#ifndef ASSAY_FAKER_CONTEXT_FAKER_H_
#define ASSAY_FAKER_CONTEXT_FAKER_H_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "assay/op/global_data.h"
#include "assay/op/op_def.h"

namespace assay {

struct FakeCall {
  std::string op = "Fake";
  std::string name = "node";
  // The operator's parameters. Otherwise there is one for each input.
  std::vector<ParamKind> descriptors;
  // As a node lists them: types, tensors or Arguments, and std::nullopt for one left out.
  std::vector<std::optional<Argument>> inputs;
  // Their types, as inference would have found them.
  std::vector<Type> outputs = {Type()};
  Attrs attrs;
  // For a kernel.
  Tiling tiling;
  // Otherwise the thread's current one. It must outlive the context.
  Host* host = nullptr;
};

InferContext FakeInferContext(const FakeCall& call);
TilingContext FakeTilingContext(const FakeCall& call);
KernelContext FakeKernelContext(const FakeCall& call);

// What lowering and kernels draw on: a registry of operators, allocators and streams. It is bound
// to nothing, so pass it where a Host goes. Streams and device memory come from the device stub in
// scope, and their methods throw if there is none.
class FakeGlobalData : public GlobalData {
 public:
  explicit FakeGlobalData(size_t memory_limit = SIZE_MAX) : limit_(memory_limit) {}

  void Register(const std::string& op, OpDef def);
  // Returns the graph as the ascend backend prepares it for custom operators: in the order of its
  // control edges, with their lowerings in place, and with conversions around their block kernels.
  Graph Lower(Graph graph);
  // Tiles a block kernel and queues it, as that backend does, and returns its outputs. The inputs
  // are on the device, in the kernel's formats. The call's tiling and host are not used, and of its
  // outputs only their number. Keep all arguments until the stream has run.
  std::vector<Argument> Launch(const FakeCall& call, int stream = 0);

  // Null if the limit, which covers both placements together, or the device forbids it.
  std::shared_ptr<void> AllocateAt(Placement placement, size_t size) override;
  size_t bytes_in_use() const { return *in_use_; }

  // The device's own handle. Each stream is made at its first use, and goes with this object.
  void* Stream(int index = 0);
  // Waits for every stream, and throws what the device reports.
  void Synchronize();

  std::shared_ptr<const Operator> FindOperator(std::string_view name) override;
  std::shared_ptr<void> Allocate(size_t size) override {
    return AllocateAt(Placement::kHost, size);
  }

 private:
  std::shared_ptr<void> Upload(const Tensor& tensor) override;
  void Enqueue(const std::shared_ptr<const internal::KernelLaunch>& launch, int stream) override;

  const size_t limit_;
  const std::shared_ptr<std::atomic<size_t>> in_use_ = std::make_shared<std::atomic<size_t>>(0);
  std::map<std::string, std::shared_ptr<const Operator>, std::less<>> operators_;
  // These outlive the streams, which finish their work when they are destroyed.
  std::vector<std::shared_ptr<const internal::KernelLaunch>> launches_;
  std::map<int, std::shared_ptr<void>> streams_;
};

}  // namespace assay

#endif  // ASSAY_FAKER_CONTEXT_FAKER_H_
