// The graphs, elements and logs that report.html shows of saved failures.
#ifndef ASSAY_RESULTS_HTML_SAVED_FAILURES_H_
#define ASSAY_RESULTS_HTML_SAVED_FAILURES_H_

#include <array>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "assay/matrix/result.h"

namespace assay {

// `<program> --inspect-failures FOLDER...` must call InspectMain().
inline constexpr char kInspectArgument[] = "--inspect-failures";

// What is saved of a failure once broke a backend, and may be huge, so another process reads it.
class SavedFailures {
 public:
  explicit SavedFailures(std::string folder);
  ~SavedFailures();

  // For each result, in the file's order. Each kind of failure gets its turn before any gets a
  // second.
  void Consider(const Result& result, bool fails);

  // Starts to read those that it chose. Without a program it reads none.
  void Start(std::string program);
  // Passes on each one's JSON with its result's index. Returns what the report lacks, in sentences.
  std::vector<std::string> Finish(double patience_seconds,
                                  const std::function<void(int64_t, const std::string&)>& write);

 private:
  struct Inspector;

  void StartInspector();

  const std::string folder_;
  std::string program_;
  int64_t results_ = 0;
  int64_t saved_ = 0;
  // How many there were, by a hash of their kind.
  std::vector<int64_t> turns_;
  // The folders still to read, by whether the failure is excused, its turn, and its result's index.
  std::map<std::array<int64_t, 3>, std::string> chosen_;
  std::unique_ptr<Inspector> inspector_;
  std::vector<std::string> limits_;
};

}  // namespace assay

#endif  // ASSAY_RESULTS_HTML_SAVED_FAILURES_H_
