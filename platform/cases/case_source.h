// Finds the cases that the command line names.
#ifndef ASSAY_CASES_CASE_SOURCE_H_
#define ASSAY_CASES_CASE_SOURCE_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace assay {

struct CaseSource {
  // Unique in the run.
  std::string name;
  // Absolute. It ends with a slash if a folder has data, but not one model to go with it.
  std::string model_path;
  // The built-in suite that it is from, if any.
  std::string suite;
  // Stands in for its running time.
  uint64_t bytes = 0;
  // Whether any data in the folder of the model is its own.
  bool owns_folder = false;
  // Whether it has this same name without the run's other cases.
  bool named_alone = true;
  // DigestOfCase(), or 0 if nobody has taken the time yet.
  uint64_t digest = 0;

  // Empty for a loose model.
  std::string folder() const;
  // A CASE argument under which it has this same name. Empty if that takes all of the run's.
  std::string argument() const;
  // Whether its weights are one repeated number, which would pass on a broken backend.
  bool has_placeholder_weights() const { return suite == "onnx:models"; }
};

// `arguments` are folders, models and built-in suites. The cases come in the arguments' order and
// then by path, each once. Throws if an argument names nothing, but reads no model. `passed_over`
// gets "PATH: why" for each thing that a search left out, though it may hold a model.
std::vector<CaseSource> FindCases(const std::vector<std::string>& arguments,
                                  std::vector<std::string>* passed_over = nullptr);

// Makes the text printable on one line, with '_' for each character that a filter reserves.
std::string CellNamePart(std::string_view text);

bool IsBuiltInSuite(std::string_view argument);

// The argument as it would work from any folder.
std::string AbsoluteArgument(const std::string& argument);

struct FolderEntry {
  // A link is kOther, and so is everything on a file system that does not tell.
  enum Kind { kFile, kFolder, kOther };

  std::string name;
  Kind kind;
};

// Sorted by name.
std::vector<FolderEntry> EntriesIn(const std::string& folder);

// The N of "<prefix>N<suffix>".
std::optional<uint32_t> NumberIn(std::string_view name, std::string_view prefix,
                                 std::string_view suffix);

inline constexpr std::string_view kDataSetPrefix = "test_data_set_";

}  // namespace assay

#endif  // ASSAY_CASES_CASE_SOURCE_H_
