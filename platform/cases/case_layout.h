// What the names in a folder mean. docs/cases.md describes it. Letter case never matters.
#ifndef ASSAY_CASES_CASE_LAYOUT_H_
#define ASSAY_CASES_CASE_LAYOUT_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "assay/cases/case_source.h"

namespace assay {

// Paths are plain strings throughout: a million of std::filesystem::path would take a gigabyte.
std::string Join(const std::string& folder, std::string_view name);
// Of a path's last part. The extension is in lower case, with its dot.
std::string_view StemOf(std::string_view path);
std::string ExtensionOf(std::string_view path);

bool IsFolder(const std::string& folder, const FolderEntry& entry);
// The entry of this name in any letter case, or null. Throws if there are several.
const FolderEntry* FindEntry(const std::string& folder, const std::vector<FolderEntry>& entries,
                             std::string_view name);

// Dot files, and what macOS adds to archives.
bool IsHidden(std::string_view name);
bool IsBackup(std::string_view name);

// A .pb, .npy or .npz file is meant as data wherever it lies in a case.
bool HasDataExtension(std::string_view name);
// A .bin or .raw file holds the bytes of one tensor, or something else altogether.
bool HasRawExtension(std::string_view name);
// Whether it is a .npz or .safetensors file.
bool HoldsSeveralTensors(std::string_view name);
// Whether it is in any of those formats.
bool IsReadAsData(std::string_view name);
// Whether it is in a format for tensors that is not read, such as .h5.
bool HasForeignDataExtension(std::string_view name);
// False for hidden files, backups, models, documents, source code, pictures and Assay's results.
bool MayHoldData(std::string_view name);
// Whether the name says that it holds inputs or outputs, in whichever words.
bool NamesARole(std::string_view name);

// Whether the files of a subfolder of this name count as lying beside it, as those of input/ do.
bool IsARoleFolder(std::string_view name);
// Ascend C's samples write a device's results beside golden.bin, as output_z.bin. This drops those
// from the entries of such a subfolder.
void DropDeviceOutputs(const std::string& folder, std::vector<FolderEntry>& entries);

enum class ResultsKind { kNone, kOutputFolder, kTriageFolder };
// Says whether Assay has written its results to this folder.
ResultsKind KindOfResults(const std::string& folder, const std::vector<FolderEntry>& entries);

// The N of test_data_set_N, test_data_set_N.npz and test_data_N.npz, or of such a .safetensors.
std::optional<uint32_t> DataSetNumber(std::string_view name);
// Whether it is named so, or nearly.
bool IsMeantAsADataSet(std::string_view name);

struct FolderLayout {
  // Without the text that is beside a model of the same name, for reading.
  std::vector<std::string> models;
  // That text.
  std::vector<std::string> listings;
  // Without data sets.
  std::vector<FolderEntry> subfolders;
  bool has_data_sets = false;
  // Whether any file or subfolder beside the models may be their data.
  bool has_loose_data = false;
  // The model that the data belongs to. Empty if one is needed, but there are none or several.
  std::optional<std::string> owner;
  // Whether the owner's case has the folder's name.
  bool is_a_case = false;
};

FolderLayout LayoutOf(const std::string& folder, const std::vector<FolderEntry>& entries);

}  // namespace assay

#endif  // ASSAY_CASES_CASE_LAYOUT_H_
