// Triages many failures, and keeps one folder for each cause.
#ifndef ASSAY_WORKFLOWS_TRIAGE_CAUSES_H_
#define ASSAY_WORKFLOWS_TRIAGE_CAUSES_H_

#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "assay/results/folder/findings.h"
#include "assay/workflows/triage/arithmetic_cause.h"
#include "assay/workflows/triage/folder.h"
#include "assay/workflows/triage/recognition.h"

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
    // A failure with one of these causes gets no folder.
    std::vector<KnownFinding> known;
    // What is left of a case is triaged only if this says so of its result. It may be null.
    std::function<bool(const Result&)> is_new_failure;
    // If it is true, an error that follows from a wrong shape counts as that failure. This suits
    // invented graphs, whose own errors nobody has asked about.
    bool seeks_earlier_wrong_shapes = false;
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
    // The failure has these known causes too.
    std::vector<const KnownFinding*> known;
    // This has DescribeTriage() of each cause that is new.
    std::vector<std::string> news;
  };

  // The `earlier` causes have their folders already.
  explicit Causes(Setup setup, OccurrencesByCause earlier = {});

  // A case may have several causes.
  Filing Add(const Failure& failure);
  // Brings the counts in the folders up to date. Returns a line for each cause.
  std::vector<std::string> Finish();

 private:
  // Both fill in the filing for one cause of `part`, and say what is left to do. The first returns
  // nothing unless that is a cause from before.
  std::optional<Recognition> JoinEarlierCause(const TriageRequest& part, const Failure& failure,
                                              Session& session, Filing& filing);
  Triage TriageOneCause(TriageRequest part, const Failure& failure, Session& session,
                        Filing& filing);

  // The caller of these four holds the mutex.
  const KnownFinding* FindKnown(const Cause& cause) const;
  std::string IdFor(const Cause& cause) const;
  // Returns whether the failure would be the example of its cause.
  bool IsBestExample(const Cause& cause, const Failure& failure) const;
  // Counts the failure for its cause, unless that is done.
  void File(const Cause& cause, const Failure& failure, Filing& filing);
  std::string FolderOf(const std::string& name) const;

  const Setup setup_;
  ArithmeticCauses arithmetic_;
  std::mutex mutex_;
  // The key of both is the name of a folder.
  OccurrencesByCause occurrences_;
  std::map<std::string, Cause> causes_;
};

}  // namespace assay

#endif  // ASSAY_WORKFLOWS_TRIAGE_CAUSES_H_
