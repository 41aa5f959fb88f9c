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
  // Both throw with the file's path if it cannot be read, or is a Git LFS pointer.
  std::string Read(const std::string& path);
  // The model has its external data, but is not yet verified.
  Model ReadModel();

  // Returns the model's inputs and outputs. Few cases need them, and they cost a second parse.
  const DeclaredPorts& Ports();

  // Returns the paths of the files beside the model whose names suggest that they are its data.
  std::vector<std::string> PossibleOwnData();
  // Returns the files that could also be the data of another model in the same folder.
  std::vector<std::string> PossibleSharedData();
  // Returns the subfolders beside the model that may hold its data, and are not data sets.
  std::vector<std::string> OtherSubfolders();
  // Returns the names beside the model that are nearly those of data sets.
  std::vector<std::string> MisnamedSets();
  // Returns whether Assay has written this folder for a failure.
  bool IsASavedFailure();

  // Returns whether the file is the model or its external data. ReadModel() must come first.
  bool IsPartOfTheModel(const std::string& path) const;
  // Does the same for every model in the folder, and may have to read them all.
  bool IsPartOfAModel(const std::string& path);

  uint64_t Digest();

 private:
  const Model& ParsedModel();
  const ModelFolder& Folder();
  // Returns the real path, which never leads out of the model's folder.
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
  // The key is the location that the model states.
  std::map<std::string, std::string> external_paths_;
  // The other models in the folder have their external data at these locations.
  std::optional<std::set<std::string>> other_locations_;
};

// The digest covers the case's name and every byte that is read, so it is the same in any checkout.
uint64_t DigestOfCase(const CaseSource& source);

inline constexpr char kOnnxToleranceFile[] = "data.json";
inline constexpr char kRuntimeToleranceFile[] = "config.txt";

}  // namespace assay

#endif  // ASSAY_CASES_CASE_FILES_H_
