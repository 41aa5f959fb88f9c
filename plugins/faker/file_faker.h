// Public: model files, folders and environment variables for a test.
#ifndef ASSAY_FAKER_FILE_FAKER_H_
#define ASSAY_FAKER_FILE_FAKER_H_

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "assay/ir/graph.h"

namespace assay {

enum class ModelDamage {
  kNone,
  kTruncated,
  // Bytes that are no protobuf at all.
  kGarbled,
  kNoOpset,
  // The first node reads a value that nothing defines.
  kDanglingEdge,
};

// The bytes of an ONNX file, for Model::FromBytes() or for a loader under test.
std::string FakeModelData(Graph graph, ModelDamage damage = ModelDamage::kNone);

// A folder tree that goes with this object. A path that ends in '/' is an empty folder.
class FakeFiles {
 public:
  explicit FakeFiles(const std::map<std::string, std::string>& contents = {});
  ~FakeFiles();

  const std::string& root() const;
  // The full path. Throws if `relative` leads out of the tree.
  std::string operator/(const std::string& relative) const;
  void Write(const std::string& relative, const std::string& contents) const;

 private:
  struct Folder;
  std::unique_ptr<Folder> folder_;
};

// Sets a variable, or removes it, until the end of its scope. The whole process sees that.
class ScopedEnv {
 public:
  ScopedEnv(std::string name, const std::optional<std::string>& value);
  ScopedEnv(const ScopedEnv&) = delete;
  ScopedEnv& operator=(const ScopedEnv&) = delete;
  ~ScopedEnv();

 private:
  std::string name_;
  std::optional<std::string> earlier_;
};

}  // namespace assay

#endif  // ASSAY_FAKER_FILE_FAKER_H_
