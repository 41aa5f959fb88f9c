// Triages many failures, and keeps one folder for each cause.
#ifndef ASSAY_WORKFLOWS_TRIAGE_CAUSES_H_
#define ASSAY_WORKFLOWS_TRIAGE_CAUSES_H_

#include <cstdint>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "assay/results/folder/findings.h"
#include "assay/workflows/triage/folder.h"

namespace assay {

// Any thread may use it.
class Causes {
 public:
  struct Setup {
    const LockedFolder& out;
    // The causes' folders go into this subfolder.
    std::string subfolder;
    Session& session;
    const Catalog& catalog;
    // Each failure gets this budget, and so many threads.
    double budget_seconds = 0;
    int threads = 1;
  };

  struct Failure {
    // It has its case.
    DetailedResult example;
    // It stands for these cells.
    std::vector<std::string> cells;
    // Of the failures of one cause, the lowest is the example, in whatever order they come.
    int64_t rank = 0;
    // A failure that needs other settings than the setup's brings its own session and catalog.
    Session* session = nullptr;
    const Catalog* catalog = nullptr;
  };

  struct Filing {
    std::vector<std::string> folders;
    // This has DescribeTriage() of each cause that is new.
    std::vector<std::string> news;
  };

  // The `earlier` causes have their folders already.
  explicit Causes(Setup setup, OccurrencesByCause earlier = {})
      : setup_(std::move(setup)), causes_(std::move(earlier)) {}

  // A case may have several causes.
  Filing Add(const Failure& failure);
  // Brings the counts in the folders up to date. Returns a line for each cause.
  std::vector<std::string> Finish();

 private:
  // Returns what is left of the case, if that fails too.
  std::optional<DetailedResult> AddOne(const DetailedResult& part, const Failure& failure,
                                       Filing& filing);
  std::string FolderOf(const std::string& name) const;

  const Setup setup_;
  std::mutex mutex_;
  OccurrencesByCause causes_;
};

}  // namespace assay

#endif  // ASSAY_WORKFLOWS_TRIAGE_CAUSES_H_
