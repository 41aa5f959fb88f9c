// A stream on one device, and the owner of all that one model makes there.
#ifndef ASSAY_BACKENDS_ASCEND_RUNTIME_STREAM_H_
#define ASSAY_BACKENDS_ASCEND_RUNTIME_STREAM_H_

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "assay/backends/ascend/runtime/api.h"
#include "assay/backends/ascend/runtime/device_context.h"
#include "assay/backends/ascend/runtime/plan.h"

namespace assay::ascend {

struct StreamOptions {
  int device = 0;
  // If this is set, the device must be that chip, and the simulator becomes it.
  const Chip* chip = nullptr;
  // No wait for the device takes longer.
  int32_t wait_milliseconds = 0;
};

class Stream {
 public:
  Stream(std::shared_ptr<const Install> install, StreamOptions options);
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream();

  // Does `work`, which may use the methods below. However that ends, only weights stay on the
  // device. On the simulator, a misuse or a leak meanwhile is an error. The host is told of a
  // fault of the device.
  void Use(Host& host, const std::function<void()>& work);
  // It is known from the first Use() on.
  const Chip& chip() const { return *options_.chip; }
  // For when foreign code may have changed the thread's context.
  void MakeCurrent();

  // With `reuse` it may be a retired block, which only queued work may touch.
  void* Allocate(size_t bytes, bool reuse);
  // As Allocate(), and queues a fill with a pattern that is no likely result. A kernel that does
  // not write all its output then cannot pass with what an earlier run left in the device's pool.
  void* AllocatePoisoned(size_t bytes, bool reuse);
  // Nothing that is queued from now on needs what the block holds.
  void Retire(void* block);
  void* Upload(const Tensor& tensor);
  // Uploads a tensor the first time only.
  void* Weight(const Tensor& tensor);
  // These wait for nothing.
  void Download(const void* address, Tensor& tensor);
  void CopyToDevice(void* address, const Tensor& tensor);

  // Both phases. `addresses` has one for each buffer of the plan.
  void Launch(const Call& call, const Plan& plan, const std::vector<void*>& addresses, bool reuse);
  // Has `call` queue work with a function that the install exports, whose address it gets.
  void Enqueue(const std::string& function,
               const std::function<aclError(void*, aclrtStream)>& call);
  bool simulated() const { return install_->simulated(); }
  // Then frees the retired blocks, and the descriptors of the work that is done.
  void Synchronize();
  // Frees all but the weights, once the stream is idle. A failure is thrown at the end of Use().
  void Clear();

 private:
  enum class Resource {
    kMemory,
    kTensor,
    kScalar,
    kIntArray,
    kList,
    kExecutor,
    kStream,
    kStuckStream
  };
  using SecondPhase = aclnnStatus (*)(void*, uint64_t, aclOpExecutor*, aclrtStream);

  void Open();
  void Wait();
  void WaitOrAbandonWork();
  size_t CountLasting() const;
  void* FindOperator(const std::string& function);
  void* Hold(Resource kind, const char* creator, void* descriptor);
  void* DescribeTensor(const View& view, size_t bytes, void* address);
  RawArgument Marshal(const Argument& argument, const Plan& plan,
                      const std::vector<void*>& addresses);
  std::pair<const char*, int> TryRelease(Resource kind, void* handle);
  void Release(Resource kind, void* handle);
  void ReleaseFinished();

  std::shared_ptr<const Install> install_;
  StreamOptions options_;
  std::optional<Api> api_;
  std::optional<DeviceContext> context_;
  aclrtStream stream_ = nullptr;
  // By the host's address and size. The tensor keeps that address taken.
  std::map<std::pair<const void*, size_t>, std::pair<Tensor, void*>> weights_;

  // The rest lasts for one Use().
  Host* host_ = nullptr;
  std::map<std::string, void*> operators_;
  std::map<void*, size_t> blocks_;
  std::multimap<size_t, void*> retired_;
  std::vector<std::pair<Resource, void*>> descriptors_;
  bool busy_ = false;
  bool timed_out_ = false;
  std::optional<Error> cleanup_failure_;
};

}  // namespace assay::ascend

#endif  // ASSAY_BACKENDS_ASCEND_RUNTIME_STREAM_H_
