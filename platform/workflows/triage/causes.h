// Triages many failures, and keeps one folder for each cause.
#ifndef ASSAY_WORKFLOWS_TRIAGE_CAUSES_H_
#define ASSAY_WORKFLOWS_TRIAGE_CAUSES_H_

#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "assay/engine/steps/catalog.h"
#include "assay/workflows/triage/folder.h"

namespace assay {

// Any thread may use it.
class Causes {
 public:
  struct Setup {
    const LockedFolder& out;
    // The causes' folders go into this subfolder, which the caller has cleared.
    std::string subfolder;
    RunSettings settings;
    Catalog catalog;
    // For each failure.
    double budget_seconds = 0;
  };

  struct Failure {
    Exhibit exhibit;
    double timeout_seconds = 0;
    // The cells that it stands for.
    std::vector<std::string> cells;
    // Of the failures of one cause, the lowest is the example, in whatever order they come.
    int64_t rank = 0;
  };

  struct Filing {
    std::vector<std::string> folders;
    // DescribeTriage() of the causes that are new.
    std::vector<std::string> news;
  };

  explicit Causes(Setup setup);

  // A case may have several causes.
  Filing Add(const Failure& failure, Lab& lab);

  // Brings the counts in the folders up to date. Returns a line for each cause.
  std::vector<std::string> Finish();

 private:
  struct Cause {
    Triage example;
    int64_t rank = INT64_MAX;
    int64_t occurrences = 0;
    std::multimap<int64_t, std::string> first_cells;
  };

  // Returns what is left of the case, if that fails too.
  std::optional<Exhibit> AddOne(const Exhibit& exhibit, const Failure& failure, Lab& lab,
                                Filing& filing);
  std::string FolderOf(const std::string& name) const;
  bool WouldBeTheExample(const std::string& name, int64_t rank);
  void Write(const std::string& name, const Cause& cause) const;

  const Setup setup_;
  std::mutex mutex_;
  // By CauseName().
  std::map<std::string, Cause> causes_;
};

}  // namespace assay

#endif  // ASSAY_WORKFLOWS_TRIAGE_CAUSES_H_
