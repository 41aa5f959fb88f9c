#include "assay/backends/ascend/runtime/stream.h"

#include <algorithm>

#include "assay/backends/ascend/runtime/audit.h"
#include "assay/plugin/device_fault.h"

namespace assay::ascend {

Stream::Stream(std::shared_ptr<const Install> install, StreamOptions options)
    : install_(std::move(install)), options_(options) {}

Stream::~Stream() {
  if (!context_) return;
  if (api_->aclrtSetCurrentContext(context_->handle()) != ACL_SUCCESS)
    api_->aclrtSetCurrentContext(context_->handle());
  for (const auto& [key, weight] : weights_) Release(Resource::kMemory, weight.second);
  // It is idle, so this does not wait.
  if (stream_) Release(Resource::kStream, stream_);
}

void Stream::Open() {
  if (context_) return MakeCurrent();
  api_->Initialize();
  options_.chip = &IdentifyChip(api_->SocName(), options_.chip);
  context_.emplace(*api_, options_.device);
  aclrtStream stream = nullptr;
  api_->Check("aclrtCreateStream", api_->aclrtCreateStream(&stream));
  stream_ = stream;
}

void Stream::MakeCurrent() {
  context_->RequireUsable();
  api_->Check("aclrtSetCurrentContext", api_->aclrtSetCurrentContext(context_->handle()));
}

size_t Stream::CountLasting() const { return weights_.size() + (stream_ ? 1 : 0); }

void Stream::Use(Host& host, const std::function<void()>& work) {
  api_ = Api(*install_, host);
  host_ = &host;
  operators_.clear();
  cleanup_failure_.reset();
  const Audit audit(*install_, options_.chip);
  const size_t lasting = CountLasting();
  std::optional<Error> failure;
  try {
    Open();
    work();
  } catch (...) {
    failure = CurrentError();
  }
  Clear();
  host_ = nullptr;
  // A failure of the device must not hide behind a refusal.
  if (cleanup_failure_ && (!failure || failure->kind() != ErrorKind::kBackendFailure))
    failure = cleanup_failure_;
  if (api_->fault_lasts && context_) context_->NoteLastingFault();
  if (api_->device_faulted)
    host.Log(LogLevel::kError, kDeviceFaultSource, failure ? failure->what() : "a call failed");
  const std::string findings = audit.Findings(std::max(CountLasting(), lasting) - lasting);
  if (!findings.empty())
    throw BackendFailure(failure ? StrCat(failure->what(), "; ") : "", findings);
  if (failure) throw Error(*failure);
}

void* Stream::Allocate(size_t bytes, bool reuse) {
  // A small tensor that took a large block would make the next large one ask for another.
  const auto fit = reuse ? retired_.lower_bound(bytes) : retired_.end();
  if (fit != retired_.end() && fit->first / 4 <= bytes) {
    const auto entry = retired_.extract(fit);
    blocks_[entry.mapped()] = entry.key();
    return entry.mapped();
  }
  void* block = nullptr;
  api_->Check(StrCat("aclrtMalloc of ", bytes, " bytes"),
              api_->aclrtMalloc(&block, bytes, ACL_MEM_MALLOC_HUGE_FIRST));
  blocks_[block] = bytes;
  return block;
}

void* Stream::AllocatePoisoned(size_t bytes, bool reuse) {
  // This is NaN as float16, and about -1.7e38 as float32 and bfloat16.
  constexpr int32_t kPoisonByte = 0xfe;
  void* block = Allocate(bytes, reuse);
  busy_ = true;
  api_->Check("aclrtMemsetAsync",
              api_->aclrtMemsetAsync(block, bytes, kPoisonByte, bytes, stream_));
  return block;
}

void Stream::Retire(void* block) {
  if (const auto entry = blocks_.extract(block)) retired_.emplace(entry.mapped(), block);
}

void* Stream::Upload(const Tensor& tensor) {
  // The copy does not wait for the stream, so it must not go where queued work still reads.
  void* block = Allocate(tensor.byte_size(), /*reuse=*/false);
  CopyToDevice(block, tensor);
  return block;
}

void Stream::CopyToDevice(void* address, const Tensor& tensor) {
  const size_t bytes = tensor.byte_size();
  api_->Check("aclrtMemcpy",
              api_->aclrtMemcpy(address, bytes, tensor.data(), bytes, ACL_MEMCPY_HOST_TO_DEVICE));
}

void* Stream::Weight(const Tensor& tensor) {
  const std::pair key(tensor.data(), tensor.byte_size());
  if (const auto found = weights_.find(key); found != weights_.end()) return found->second.second;
  void* block = Upload(tensor);
  weights_[key] = {tensor, block};
  blocks_.erase(block);
  return block;
}

void Stream::Download(const void* address, Tensor& tensor) {
  const size_t bytes = tensor.byte_size();
  api_->Check("aclrtMemcpy", api_->aclrtMemcpy(tensor.mutable_data(), bytes, address, bytes,
                                               ACL_MEMCPY_DEVICE_TO_HOST));
}

void* Stream::FindOperator(const std::string& function) {
  void*& address = operators_[function];
  if (address == nullptr) address = Resolve(*install_, function, *host_);
  if (address == nullptr) throw Unsupported("CANN at ", install_->root(), " has no ", function);
  return address;
}

void* Stream::Hold(Resource kind, const char* creator, void* descriptor) {
  if (descriptor == nullptr) throw BackendFailure(creator, " failed");
  return descriptors_.emplace_back(kind, descriptor).second;
}

void* Stream::DescribeTensor(const View& view, size_t bytes, void* address) {
  const int64_t capacity = static_cast<int64_t>(bytes) / ElementSize(view.dtype);
  const bool dense = view.is_contiguous();
  const Dims strides = dense ? RowMajorStrides(view.dims) : view.strides;
  const Dims storage = dense && view.size() == capacity ? view.dims : Dims{capacity};
  return Hold(Resource::kTensor, "aclCreateTensor",
              api_->aclCreateTensor(view.dims.data(), view.dims.size(), DeviceType(view.dtype),
                                    strides.data(), view.offset, view.format, storage.data(),
                                    storage.size(), address));
}

RawArgument Stream::Marshal(const Argument& argument, const Plan& plan,
                            const std::vector<void*>& addresses) {
  if (argument.kind == Parameter::kInteger) return {.integer = argument.ints[0]};
  if (argument.kind == Parameter::kReal) return {.real = argument.real};
  if (argument.kind == Parameter::kIntArray) {
    return {Hold(Resource::kIntArray, "aclCreateIntArray",
                 api_->aclCreateIntArray(argument.ints.data(), argument.ints.size()))};
  }
  if (argument.kind == Parameter::kScalar) {
    Tensor value = argument.scalar;
    return {Hold(Resource::kScalar, "aclCreateScalar",
                 api_->aclCreateScalar(value.mutable_data(), DeviceType(value.dtype())))};
  }
  void* last = nullptr;
  std::vector<const aclTensor*> tensors;
  for (const View& view : argument.views) {
    last = DescribeTensor(view, plan.buffers[view.buffer].bytes, addresses[view.buffer]);
    tensors.push_back(static_cast<aclTensor*>(last));
  }
  if (argument.kind != Parameter::kTensorList) return {last};
  aclTensorList* list = api_->aclCreateTensorList(tensors.data(), tensors.size());
  // A list owns its tensors.
  if (list) descriptors_.resize(descriptors_.size() - tensors.size());
  return {Hold(Resource::kList, "aclCreateTensorList", list)};
}

void Stream::Launch(const Call& call, const Plan& plan, const std::vector<void*>& addresses,
                    bool reuse) {
  const OperatorInfo& info = InfoOf(call.op);
  const ProfileRange range(*host_, info.name);
  const std::string first_name = StrCat(info.name, "GetWorkspaceSize");
  void* first_phase = FindOperator(first_name);
  const auto second_phase = reinterpret_cast<SecondPhase>(FindOperator(info.name));
  std::vector<RawArgument> arguments;
  for (const Argument& argument : call.arguments)
    arguments.push_back(Marshal(argument, plan, addresses));

  uint64_t bytes = 0;
  aclOpExecutor* executor = nullptr;
  api_->Check(first_name, info.call_first_phase(first_phase, arguments.data(), &bytes, &executor));
  void* workspace = nullptr;
  try {
    if (bytes > 0) workspace = Allocate(bytes, reuse);
  } catch (...) {
    Release(Resource::kExecutor, executor);
    throw;
  }
  busy_ = true;
  // This consumes the executor, even if it fails.
  api_->Check(info.name, second_phase(workspace, bytes, executor, stream_));
  Retire(workspace);
}

void Stream::Wait() {
  const aclError status =
      api_->aclrtSynchronizeStreamWithTimeout(stream_, options_.wait_milliseconds);
  timed_out_ = status == ACL_ERROR_RT_STREAM_SYNC_TIMEOUT;
  if (status == ACL_SUCCESS) return;
  const Error failure = api_->Failure("aclrtSynchronizeStreamWithTimeout", status);
  if (!timed_out_) throw Error(failure);
  throw failure.In("the device took more than wait_seconds=", options_.wait_milliseconds / 1000);
}

// A wait that failed may not have waited, so it gets a second try, unless it timed out.
void Stream::WaitOrAbandonWork() {
  for (int tries = 0; tries < 2 && !timed_out_; ++tries) {
    try {
      return Wait();
    } catch (const Error& error) {
      if (tries == 0) cleanup_failure_ = error;
    }
  }
  if (!api_->device_faulted) return;
  api_->fault_lasts = true;
  Release(Resource::kStuckStream, std::exchange(stream_, nullptr));
}

void Stream::Enqueue(const std::string& function,
                     const std::function<aclError(void*, aclrtStream)>& call) {
  void* address = FindOperator(function);
  busy_ = true;
  api_->Check(function, call(address, stream_));
}

void Stream::Synchronize() {
  if (busy_) {
    const ProfileRange range(*host_, "synchronize");
    Wait();
    busy_ = false;
  }
  ReleaseFinished();
}

void Stream::Clear() {
  // Queued work may still use the memory.
  if (std::exchange(busy_, false)) WaitOrAbandonWork();
  while (!blocks_.empty()) Retire(blocks_.begin()->first);
  ReleaseFinished();
}

void Stream::ReleaseFinished() {
  for (const auto& [kind, handle] : std::exchange(descriptors_, {})) Release(kind, handle);
  for (const auto& [bytes, block] : std::exchange(retired_, {})) Release(Resource::kMemory, block);
}

std::pair<const char*, int> Stream::TryRelease(Resource kind, void* handle) {
  switch (kind) {
    case Resource::kMemory:
      return {"aclrtFree", api_->aclrtFree(handle)};
    case Resource::kTensor:
      return {"aclDestroyTensor", api_->aclDestroyTensor(static_cast<aclTensor*>(handle))};
    case Resource::kScalar:
      return {"aclDestroyScalar", api_->aclDestroyScalar(static_cast<aclScalar*>(handle))};
    case Resource::kIntArray:
      return {"aclDestroyIntArray", api_->aclDestroyIntArray(static_cast<aclIntArray*>(handle))};
    case Resource::kList:
      return {"aclDestroyTensorList",
              api_->aclDestroyTensorList(static_cast<aclTensorList*>(handle))};
    case Resource::kExecutor:
      return {"aclDestroyAclOpExecutor",
              api_->aclDestroyAclOpExecutor(static_cast<aclOpExecutor*>(handle))};
    case Resource::kStream:
      return {"aclrtDestroyStream", api_->aclrtDestroyStream(handle)};
    case Resource::kStuckStream:
      break;
  }
  return {"aclrtDestroyStreamForce", api_->aclrtDestroyStreamForce(handle)};
}

// There is no second try: a call that failed may have released all the same.
void Stream::Release(Resource kind, void* handle) {
  const auto [function, status] = TryRelease(kind, handle);
  if (status != ACL_SUCCESS) cleanup_failure_ = api_->Failure(function, status);
}

}  // namespace assay::ascend
