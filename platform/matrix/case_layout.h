// What the names in a folder mean. docs/cases.md describes it. Letter case never matters.
#ifndef ASSAY_MATRIX_CASE_LAYOUT_H_
#define ASSAY_MATRIX_CASE_LAYOUT_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "assay/matrix/case_source.h"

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
bool HasModelExtension(std::string_view name);
// Whether the bytes are in ONNX's text syntax. Only where they do not tell does the name.
bool IsTextModel(std::string_view name, std::string_view bytes);
// For a file with no telling name.
bool StartsLikeAModel(const std::string& path);

// .pb, .npy or .npz.
bool HasDataExtension(std::string_view name);
// That of a format for tensors that is not read, such as .bin.
bool HasForeignDataExtension(std::string_view name);
// Whether the name says that it holds inputs or outputs, in whichever words.
bool NamesARole(std::string_view name);
// Whether a file beside a model may be its data, even in a format that is not read.
bool MayBeData(std::string_view name);

// The N of test_data_set_N, test_data_set_N.npz and test_data_N.npz.
std::optional<uint32_t> DataSetNumber(std::string_view name);
// Whether it is named so, or nearly.
bool IsMeantAsADataSet(std::string_view name);

struct FolderLayout {
  // Without the text that is beside a model of the same name, for reading.
  std::vector<std::string> models;
  // Without data sets.
  std::vector<FolderEntry> subfolders;
  bool has_data_sets = false;
  bool has_loose_data = false;
  // The model that the data belongs to. Empty if one is needed, but there are none or several.
  std::optional<std::string> owner;
  // Whether the owner's case has the folder's name.
  bool is_a_case = false;
};

FolderLayout LayoutOf(const std::string& folder, const std::vector<FolderEntry>& entries);

}  // namespace assay

#endif  // ASSAY_MATRIX_CASE_LAYOUT_H_
