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
// Both look at a path's last part. The extension is in lower case, and has its dot.
std::string_view StemOf(std::string_view path);
std::string ExtensionOf(std::string_view path);

bool IsFolder(const std::string& folder, const FolderEntry& entry);
// Returns the entry of this name in any letter case, or null. Throws if there are several.
const FolderEntry* FindEntry(const std::string& folder, const std::vector<FolderEntry>& entries,
                             std::string_view name);

// Dot files are hidden, and so are the files that macOS adds to archives.
bool IsHidden(std::string_view name);
bool IsBackup(std::string_view name);

// A .pb, .npy or .npz file is meant as data wherever it lies in a case.
bool HasDataExtension(std::string_view name);
// A .bin or .raw file holds the bytes of one tensor, or something else altogether.
bool HasRawExtension(std::string_view name);
// This is true of .npz and .safetensors files.
bool HoldsSeveralTensors(std::string_view name);
// This is true of all the formats above.
bool IsReadAsData(std::string_view name);
// This is true of formats for tensors that Assay does not read, such as .h5.
bool HasForeignDataExtension(std::string_view name);
// Hidden files, backups, models, documents, source code, pictures and Assay's results hold no data.
bool MayHoldData(std::string_view name);
// Returns whether any word of the name means inputs or outputs.
bool NamesARole(std::string_view name);

// The files in such a subfolder, as in input/, count as files of the folder above.
bool IsARoleFolder(std::string_view name);
// Ascend C's samples write a device's results beside golden.bin, as output_z.bin. This drops those
// from the entries of such a subfolder.
void DropDeviceOutputs(const std::string& folder, std::vector<FolderEntry>& entries);

enum class ResultsKind { kNone, kOutputFolder, kTriageFolder };
ResultsKind KindOfResults(const std::string& folder, const std::vector<FolderEntry>& entries);

// Returns the N of test_data_set_N, or of test_data_set_N and test_data_N as .npz or .safetensors.
std::optional<uint32_t> DataSetNumber(std::string_view name);
// Returns whether the name is that of a data set, or nearly so.
bool IsMeantAsADataSet(std::string_view name);

struct FolderLayout {
  // A text file beside a model of the same name is a listing for people to read, and not a model.
  std::vector<std::string> models;
  std::vector<std::string> listings;
  // Data sets are not among these.
  std::vector<FolderEntry> subfolders;
  bool has_data_sets = false;
  // This is true if any file or subfolder beside the models may be their data.
  bool has_loose_data = false;
  // The data belongs to this model. The name is empty if the data needs an owner, but the folder
  // has no model or several.
  std::optional<std::string> owner;
  // This is true if the owner's case has the folder's name.
  bool is_a_case = false;
};

FolderLayout LayoutOf(const std::string& folder, const std::vector<FolderEntry>& entries);

}  // namespace assay

#endif  // ASSAY_CASES_CASE_LAYOUT_H_
