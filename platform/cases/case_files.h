// The files of one case.
#ifndef ASSAY_CASES_CASE_FILES_H_
#define ASSAY_CASES_CASE_FILES_H_

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "assay/cases/case_data.h"
#include "assay/cases/case_source.h"
#include "assay/onnx/model_file.h"

namespace assay {

struct ModelFolder;

// Reads a case's files, and keeps enough of them that its digest needs no second reading.
class CaseFiles {
 public:
  explicit CaseFiles(const CaseSource& source, BeforeReading before_reading = nullptr)
      : source_(source), before_reading_(std::move(before_reading)) {}

  const std::string& model_path() const { return source_.model_path; }
  std::string model_folder() const;
  const std::vector<FolderEntry>& Entries(const std::string& folder);
  // Each throws with the file's path, for a Git LFS pointer too.
  std::string Read(const std::string& path);
  // With its external data, and not yet verified.
  Model ReadModel();

  // The model's inputs and outputs. Few cases need them, and they cost a second parse.
  const DeclaredPorts& Ports();

  // The paths of the files beside the model that may be its data, as far as their names tell.
  std::vector<std::string> PossibleOwnData();
  // Those that may as well be the data of another model in the same folder.
  std::vector<std::string> PossibleSharedData();
  // The names of the subfolders beside the model that may hold its data, and are no data sets.
  std::vector<std::string> OtherSubfolders();
  // The names beside the model that are nearly those of data sets.
  std::vector<std::string> MisnamedSets();
  // Whether the folder is one that Assay has written for a failure.
  bool IsASavedFailure();

  // After ReadModel(): whether the file is the model, or its external data.
  bool IsPartOfTheModel(const std::string& path) const;
  // The same for any model in the folder. It may have to read them all.
  bool IsPartOfAModel(const std::string& path);

  uint64_t Digest();

 private:
  const Model& ParsedModel();
  const ModelFolder& Folder();
  // The real path, which does not lead out of the model's folder.
  std::string FindExternalData(const std::string& location);
  uint64_t AddFile(uint64_t digest, const std::string& path, bool is_folder = false) const;
  uint64_t AddData(uint64_t digest);

  const CaseSource& source_;
  const BeforeReading before_reading_;
  std::optional<Model> parsed_;
  std::optional<DeclaredPorts> ports_;
  std::shared_ptr<const ModelFolder> folder_;
  std::map<std::string, std::vector<FolderEntry>> entries_;
  std::map<std::string, uint64_t> hashes_;
  // By location.
  std::map<std::string, std::string> external_paths_;
  // Those of the other models in the folder.
  std::optional<std::set<std::string>> other_locations_;
};

// Of its name and of every byte that is read for it, so the same in any checkout.
uint64_t DigestOfCase(const CaseSource& source);

inline constexpr char kOnnxToleranceFile[] = "data.json";
inline constexpr char kRuntimeToleranceFile[] = "config.txt";

}  // namespace assay

#endif  // ASSAY_CASES_CASE_FILES_H_
