// Keeps weights in mapped files, so that another process needs only a descriptor to read them.
#ifndef ASSAY_ONNX_SHARED_WEIGHTS_H_
#define ASSAY_ONNX_SHARED_WEIGHTS_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "assay/base/files.h"
#include "assay/onnx/model.h"

namespace assay {

// A private, writable mapping of a whole file. What one holder writes to it reaches neither the
// file nor any other mapping. The tensors that lie in a region keep it alive.
class Region : public std::enable_shared_from_this<Region> {
 public:
  // Every other tensor has this alignment too, and a backend's results can depend on it.
  static constexpr uint64_t kAlignment = 64;

  // Describes the file at the time when it was first mapped, in whichever process.
  struct Origin {
    // It is empty for a file in memory, which is sealed and cannot change.
    std::string path;
    uint64_t size = 0;
    uint64_t links = 0;
    int64_t modified_ns = 0;
    int64_t changed_ns = 0;
  };

  static std::shared_ptr<Region> MapFile(const std::string& path);
  // Returns the region in which the tensor's elements lie, or null. It goes by their address, so it
  // also finds those of a tensor that has been through a plugin.
  static const Region* Holding(const Tensor& tensor);

  Region(Descriptor file, Origin origin);
  Region(const Region&) = delete;
  Region& operator=(const Region&) = delete;
  ~Region();

  int descriptor() const { return file_->get(); }
  const Origin& origin() const { return origin_; }
  bool FileHasChanged() const;

  // Throws unless the tensor is aligned and lies within the region.
  Tensor View(DType dtype, Dims dims, uint64_t offset);
  uint64_t OffsetOf(const Tensor& tensor) const;

 private:
  // All regions of one file share a descriptor, since a process may open only so many.
  std::shared_ptr<Descriptor> file_;
  std::pair<uint64_t, uint64_t> device_and_inode_;
  Origin origin_;
  char* start_ = nullptr;
};

// Copies `count` tensors into one new region in memory. It asks for one tensor at a time, so that
// they never all exist twice.
std::vector<Tensor> CopyToRegion(size_t count, const std::function<Tensor(size_t)>& tensor_at);

// Moves the graph's large constants into one new region, except those that are in a region already.
void ShareConstants(Graph& graph);
// Returns the same model with a new region for its weights, so that it no longer depends on a file.
Model WithCopiedWeights(const Model& model);

// Returns the path of a file that holds weights of the model and has changed since it was mapped.
// The result is empty if there is no such file.
std::string FindChangedWeightFile(const Model& model);

}  // namespace assay

#endif  // ASSAY_ONNX_SHARED_WEIGHTS_H_
