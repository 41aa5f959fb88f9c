#include "assay/onnx/shared_weights.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <map>
#include <mutex>
#include <set>
#include <utility>

#include "assay/base/error.h"

namespace assay {
namespace {

// A Model keeps smaller constants in its bytes.
constexpr int64_t kMostElementsOfASmallConstant = 1024;

struct LiveRegions {
  std::mutex mutex;
  // The order is descending, so lower_bound() finds the last region that starts before an address.
  std::map<const char*, const Region*, std::greater<>> by_start;
};

// It is never destroyed, because a static object may hold a region.
LiveRegions& Live() {
  static auto& live = *new LiveRegions;
  return live;
}

struct stat FileStatus(int descriptor) {
  struct stat status{};
  if (fstat(descriptor, &status) != 0) throw Unavailable("a file of weights: ", SystemErrorText());
  return status;
}

Region::Origin OriginOf(int descriptor, const std::string& path) {
  const struct stat status = FileStatus(descriptor);
  const auto nanoseconds = [](timespec time) {
    return static_cast<int64_t>(time.tv_sec * uint64_t{1'000'000'000} + time.tv_nsec);
  };
  return {path, static_cast<uint64_t>(status.st_size), status.st_nlink, nanoseconds(status.st_mtim),
          nanoseconds(status.st_ctim)};
}

}  // namespace

Region::Region(Descriptor file, Origin origin) : origin_(std::move(origin)) {
  const struct stat status = FileStatus(file.get());
  if (std::cmp_less(status.st_size, origin_.size))
    throw InvalidInput("a file of weights that has become shorter: ", origin_.path);
  // Without MAP_NORESERVE, the system would refuse a file that is larger than its memory.
  void* start = mmap(nullptr, origin_.size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE,
                     file.get(), 0);
  if (start == MAP_FAILED)
    throw Unavailable("cannot map the weights ", origin_.path, ": ", SystemErrorText());
  start_ = static_cast<char*>(start);
  device_and_inode_ = {status.st_dev, status.st_ino};
  file_ = std::make_shared<Descriptor>(std::move(file));

  const std::lock_guard lock(Live().mutex);
  for (const auto& [address, other] : Live().by_start) {
    if (other->device_and_inode_ == device_and_inode_) file_ = other->file_;
  }
  Live().by_start[start_] = this;
}

Region::~Region() {
  {
    const std::lock_guard lock(Live().mutex);
    Live().by_start.erase(start_);
  }
  munmap(start_, origin_.size);
}

std::shared_ptr<Region> Region::MapFile(const std::string& path) {
  Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (file.get() < 0) throw InvalidInput(path, ": ", SystemErrorText());
  Origin origin = OriginOf(file.get(), path);
  return std::make_shared<Region>(std::move(file), std::move(origin));
}

const Region* Region::Holding(const Tensor& tensor) {
  const std::lock_guard lock(Live().mutex);
  const auto found = Live().by_start.lower_bound(static_cast<const char*>(tensor.data()));
  if (found == Live().by_start.end()) return nullptr;
  const Region* region = found->second;
  return region->OffsetOf(tensor) < region->origin_.size ? region : nullptr;
}

uint64_t Region::OffsetOf(const Tensor& tensor) const {
  return reinterpret_cast<uintptr_t>(tensor.data()) - reinterpret_cast<uintptr_t>(start_);
}

Tensor Region::View(DType dtype, Dims dims, uint64_t offset) {
  const uint64_t size = NumElements(dims) * ElementSize(dtype);
  if (offset % kAlignment != 0 || offset > origin_.size || size > origin_.size - offset)
    throw InvalidInput("a tensor that does not fit its file of weights ", origin_.path);
  return {dtype, std::move(dims), {shared_from_this(), start_ + offset}};
}

bool Region::FileHasChanged() const {
  if (origin_.path.empty()) return false;
  const Origin now = OriginOf(descriptor(), origin_.path);
  // `cp -p` restores the time of modification, so the time of change counts too. That also moves
  // when the file is deleted or replaced by another, which leaves the mapped bytes as they were.
  return now.size != origin_.size || now.modified_ns != origin_.modified_ns ||
         (now.changed_ns != origin_.changed_ns && now.links == origin_.links);
}

std::vector<Tensor> CopyToRegion(size_t count, const std::function<Tensor(size_t)>& tensor_at) {
  if (count == 0) return {};
  const auto check = [](bool succeeded) {
    if (!succeeded) throw Unavailable("cannot put weights in shared memory: ", SystemErrorText());
  };
  Descriptor file(memfd_create("assay-weights", MFD_CLOEXEC | MFD_ALLOW_SEALING));
  check(file.get() >= 0);
  std::vector<std::pair<Type, uint64_t>> places;
  uint64_t size = 0;
  for (size_t i = 0; i < count; ++i) {
    const Tensor tensor = tensor_at(i);
    const std::string padding(-tensor.byte_size() % Region::kAlignment, '\0');
    check(WriteAll(file.get(), {static_cast<const char*>(tensor.data()), tensor.byte_size()}) &&
          WriteAll(file.get(), padding));
    places.emplace_back(Type::Of(tensor), size);
    size += tensor.byte_size() + padding.size();
  }
  check(fcntl(file.get(), F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_SHRINK | F_SEAL_GROW) == 0);
  const auto region = std::make_shared<Region>(std::move(file), Region::Origin{.size = size});
  std::vector<Tensor> copies;
  for (const auto& [type, offset] : places)
    copies.push_back(region->View(type.dtype, type.dims(), offset));
  return copies;
}

void ShareConstants(Graph& graph) {
  std::vector<Tensor*> unshared;
  for (auto& [name, tensor] : graph.constants) {
    if (tensor.size() > kMostElementsOfASmallConstant && tensor.dtype() != DType::kString &&
        Region::Holding(tensor) == nullptr)
      unshared.push_back(&tensor);
  }
  std::vector<Tensor> copies =
      CopyToRegion(unshared.size(), [&](size_t i) { return *unshared[i]; });
  for (size_t i = 0; i < copies.size(); ++i) *unshared[i] = std::move(copies[i]);
}

Model WithCopiedWeights(const Model& model) {
  Model::Weights weights = model.weights();
  std::vector<Tensor*> all;
  for (auto& [name, tensor] : weights) {
    if (tensor.dtype() != DType::kString && tensor.size() > 0) all.push_back(&tensor);
  }
  if (all.empty()) return model;
  std::vector<Tensor> copies = CopyToRegion(all.size(), [&](size_t i) { return *all[i]; });
  for (size_t i = 0; i < copies.size(); ++i) *all[i] = std::move(copies[i]);
  return Model::FromBytes(model.bytes(), std::move(weights));
}

std::string FindChangedWeightFile(const Model& model) {
  std::set<const Region*> checked;
  for (const auto& [name, weight] : model.weights()) {
    const Region* region = Region::Holding(weight);
    if (region != nullptr && checked.insert(region).second && region->FileHasChanged())
      return region->origin().path;
  }
  return {};
}

}  // namespace assay
