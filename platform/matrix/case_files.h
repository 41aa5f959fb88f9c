// The files of one case.
#ifndef ASSAY_MATRIX_CASE_FILES_H_
#define ASSAY_MATRIX_CASE_FILES_H_

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "assay/matrix/case_source.h"
#include "assay/onnx/model.h"

namespace assay {

// Reads a case's files, and keeps enough of them that its digest needs no second reading.
class CaseFiles {
 public:
  explicit CaseFiles(const CaseSource& source) : source_(source) {}

  const std::string& model_path() const { return source_.model_path; }
  // For a model that does not own its folder: the .npz file of its stem, or "" if there is none.
  std::string OwnArchive() const;
  const std::vector<FolderEntry>& Entries(const std::string& folder);
  // Each throws with the file's path, for a Git LFS pointer too.
  std::string Read(const std::string& path);
  // With its external data, and not yet verified.
  Model ReadModel();

  // After ReadModel(): whether this file beside the model is it, or its external data.
  bool IsPartOfTheModel(const std::string& name) const;

  uint64_t Digest();

 private:
  Model ParseModel();
  // The real path, which does not lead out of the model's folder.
  std::string FindExternalData(const std::string& location);
  uint64_t AddFile(uint64_t digest, const std::string& path, bool is_folder = false) const;

  const CaseSource& source_;
  std::map<std::string, std::vector<FolderEntry>> entries_;
  std::map<std::string, uint64_t> hashes_;
  // By location.
  std::map<std::string, std::string> external_paths_;
};

// Of its name and of every byte that is read for it, so the same in any checkout.
uint64_t DigestOfCase(const CaseSource& source);

inline constexpr char kOnnxToleranceFile[] = "data.json";
inline constexpr char kRuntimeToleranceFile[] = "config.txt";

}  // namespace assay

#endif  // ASSAY_MATRIX_CASE_FILES_H_
