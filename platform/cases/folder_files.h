// Lists the files of a folder that may be data, before any model is asked what its data is named.
#ifndef ASSAY_CASES_FOLDER_FILES_H_
#define ASSAY_CASES_FOLDER_FILES_H_

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "assay/cases/case_layout.h"

namespace assay {

// Returns paths relative to the folder, which include the files in subfolders such as input/ and
// output/. It leaves out models, data sets, documents, source code, and copies of other data files.
std::vector<std::string> PossibleDataIn(const std::string& folder,
                                        const std::vector<FolderEntry>& entries);

// Returns whether the name is such as input_0.pb~ or test_data_set_0.zip, beside its original.
bool IsACopy(const std::string& name, const std::vector<FolderEntry>& entries);

// Returns the paths in a data set that may be its outputs, whatever they hold: subfolders, files in
// a format for tensors, and pictures or documents with a name such as output_0.png.
std::vector<std::string> PossibleOutputsIn(const std::string& folder,
                                           const std::vector<FolderEntry>& entries);

// Returns whether the path is that of a .pb, .npy or .npz file in the folder itself.
bool IsAlwaysData(const std::string& folder, const std::string& path);

// Returns whether the file is such as net.npz or net_output_0.bin, for the model net.onnx.
bool IsNamedAfter(std::string_view model, std::string_view file);

struct ModelFolder {
  // The latest large folder is remembered, since each of its many models asks for it.
  static std::shared_ptr<const ModelFolder> Read(const std::string& folder);

  std::vector<FolderEntry> entries;
  FolderLayout layout;
  // These divide PossibleDataIn() by the lower-case stem of the model that a file is named after.
  std::map<std::string, std::vector<std::string>> files_by_model;
  std::vector<std::string> other_files;
};

}  // namespace assay

#endif  // ASSAY_CASES_FOLDER_FILES_H_
