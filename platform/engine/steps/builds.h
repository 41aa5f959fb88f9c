// Identifies the code that a run tests, and the code that judges it, by its contents.
#ifndef ASSAY_ENGINE_STEPS_BUILDS_H_
#define ASSAY_ENGINE_STEPS_BUILDS_H_

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "assay/engine/code/used_code.h"
#include "assay/engine/steps/catalog.h"

namespace assay {

// Each key of Builds::identity() starts with this.
inline constexpr std::string_view kBuildKey = "the build of ";

// A component's build is its plugin's files. A backend's also has the version that it reports, and
// the programs, libraries and Python files that its options name.
class Builds {
 public:
  // The catalog is that of a run with these settings, and outlives this object.
  Builds(const Catalog& catalog, const RunSettings& settings, const std::vector<CaseSource>& cases);

  // Assay and each component have a digest here, under a key such as "the build of backend npu".
  const std::map<std::string, std::string>& identity() const { return identity_; }

  // Identifies all that decided a cell's result: its backend, all that every cell uses, and the
  // files in the backend's message under kUsedCodeSource, which may change during the run.
  std::string OfCell(const Mode& mode, const std::string& used_code);
  // Does the same for the tests of a program.
  std::string OfProgram(const CaseSource& source) const;
  // Returns whether one of those two would give this text now for some cell.
  bool IsCurrent(const std::string& build) const;

  // Takes the folders off the paths of the options that were identified by their contents.
  std::string WithoutFolders(std::string specs) const;

  // Returns the latest time at which a file that did not come with Assay was written, in UTC as in
  // RFC 3339. The result is empty if there is no such file.
  std::string LastChangeByUser() const;

  // Returns the path of a file of identity() whose contents have changed, or nothing.
  std::optional<std::string> FindChangedFile();

 private:
  struct KnownFile {
    // The contents are read again only if the stamp changes.
    std::string stamp;
    uint64_t digest;
  };

  std::string StoreUsedCode(const std::string& used_code);
  // Adds to a cell's digest which files the search paths select for the names in `stored`.
  std::string WithSearchResults(uint64_t digest, const std::string& stored) const;

  const Catalog& catalog_;
  std::map<std::string, KnownFile> files_;
  std::map<std::string, std::string> identity_;
  // The key is the address of a BackendVariant, or of a program's TestList.
  std::map<const void*, uint64_t> of_cells_;
  mutable UsedCodeDigests used_digests_;
  // Each used file had this time when `used_digests_` read it.
  std::map<std::string, int64_t> first_times_;
  mutable std::map<std::string, std::string> search_results_;
  // This maps the hash of a message of used code to its stored form.
  std::map<size_t, std::string> stored_code_;
  std::vector<std::string> files_in_options_;
  std::vector<std::string> users_plugin_files_;
};

}  // namespace assay

#endif  // ASSAY_ENGINE_STEPS_BUILDS_H_
