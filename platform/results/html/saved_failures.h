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

// A saved failure once broke a backend, and may be huge, so another process reads it.
class SavedFailures {
 public:
  explicit SavedFailures(std::string folder);
  ~SavedFailures();

  // Call this for each result, in the file's order. One failure of each kind is chosen before a
  // second of any kind.
  void Consider(const Result& result, bool fails);

  // Starts to read the chosen failures. Without a program it reads none.
  void Start(std::string program);
  // Passes on each failure's JSON with its result's index. Returns notes on what the report lacks.
  std::vector<std::string> Finish(double patience_seconds,
                                  const std::function<void(int64_t, const std::string&)>& write);

 private:
  struct Inspector;

  void StartInspector();

  const std::string folder_;
  std::string program_;
  int64_t results_ = 0;
  int64_t saved_ = 0;
  // This counts the failures by a hash of their kind.
  std::vector<int64_t> turns_;
  // These folders are still to be read. A key has whether the failure is excused, its number among
  // those of its kind, and its result's index.
  std::map<std::array<int64_t, 3>, std::string> chosen_;
  std::unique_ptr<Inspector> inspector_;
  std::vector<std::string> limits_;
};

}  // namespace assay

#endif  // ASSAY_RESULTS_HTML_SAVED_FAILURES_H_
