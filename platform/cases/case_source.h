// Finds the cases that the command line names.
#ifndef ASSAY_CASES_CASE_SOURCE_H_
#define ASSAY_CASES_CASE_SOURCE_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace assay {

struct TestList;

struct CaseSource {
  // The name is unique in the run.
  std::string name;
  // The path is absolute. It ends with a slash if a folder has data, but not exactly one model.
  std::string model_path;
  // The case is from this built-in suite, if any.
  std::string suite;
  // The size serves as an estimate of the running time.
  uint64_t bytes = 0;
  // This is true if all data in the model's folder belongs to this case.
  bool owns_folder = false;
  // This is true if the case would have the same name without the run's other cases.
  bool named_alone = true;
  // This is DigestOfCase(), or 0 until that has been computed.
  uint64_t digest = 0;
  // If it is not null, the path is that of a GoogleTest program. FindCases() leaves the list empty.
  std::shared_ptr<const TestList> program;

  // Returns "" for a loose model.
  std::string folder() const;
  // Returns a CASE argument that gives the case this same name, or "" if no single one does.
  std::string argument() const;
  // Such weights are one repeated number, with which a broken backend could pass.
  bool has_placeholder_weights() const { return suite == "onnx:models"; }
};

// `arguments` are folders, models, programs and built-in suites. The cases come in the arguments'
// order and then by path, each once. Throws if an argument names nothing, but reads no model.
// `passed_over` gets "PATH: why" for each thing left out of a search that may hold a model.
std::vector<CaseSource> FindCases(const std::vector<std::string>& arguments,
                                  std::vector<std::string>* passed_over = nullptr);

// Makes the text printable on one line, with '_' for each character that a filter reserves.
std::string CellNamePart(std::string_view text);

bool IsBuiltInSuite(std::string_view argument);

// Returns the argument in a form that works from any folder.
std::string AbsoluteArgument(const std::string& argument);

struct FolderEntry {
  // A link is kOther, and so is everything on a file system that does not tell.
  enum Kind { kFile, kFolder, kOther };

  std::string name;
  Kind kind;
};

// The entries are sorted by name.
std::vector<FolderEntry> EntriesIn(const std::string& folder);

// Returns the N of "<prefix>N<suffix>".
std::optional<uint32_t> NumberIn(std::string_view name, std::string_view prefix,
                                 std::string_view suffix);

inline constexpr std::string_view kDataSetPrefix = "test_data_set_";

}  // namespace assay

#endif  // ASSAY_CASES_CASE_SOURCE_H_
