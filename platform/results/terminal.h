// What a run shows while it goes, and at its end.
#ifndef ASSAY_RESULTS_TERMINAL_H_
#define ASSAY_RESULTS_TERMINAL_H_

#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <string>
#include <thread>

#include "assay/base/stopwatch.h"
#include "assay/results/formats/formats.h"

namespace assay {

// Returns lines about the rules of --expect that explained no failure. Only a whole run can tell,
// so there are none for a shard or an unfinished run.
std::string DescribeIdleRules(const RunRecord& run);

// Returns lines that say why inconclusive or unsupported cells fail the run, if any do.
std::string DescribeUnjudgedFailures(const RunRecord& run);

// Prints a line on the standard output, at once.
void Say(const std::string& line);

// Writes to the standard output, from any thread. A terminal gets a live progress bar, and failures
// as they come. Any other output gets a plain line for each cell.
class Terminal {
 public:
  struct Setup {
    // This is 0 if the number is not known.
    int64_t cells = 0;
    // If this is true, even a terminal gets a line for each cell.
    bool every_cell = false;
    // If this is false, there is no bar, which would get in the way of a debugger.
    bool live = true;
    ExitPolicy policy;
    // The catalog says which simulated devices to warn of.
    Catalog catalog;
    // These results of an earlier run count among the cells.
    Totals earlier;
    // If this is true, no cell gets a line, not even a failure.
    bool counts_only = false;
  };

  explicit Terminal(const Setup& setup);
  ~Terminal();

  void Add(const Result& result);
  void Note(const std::string& line);
  // Says what a slow cell is doing: after the bar, or else in a line now and then.
  void ShowActivity(const std::string& cell, const std::string& activity);

  // Takes the bar away. Prints the table by backend and level, any remarks, and a closing line
  // with the path of the report.
  void Finish(const RunRecord& run, const std::string& report, const std::string& remarks = "");

 private:
  void StopBar();
  std::string Bar() const;
  std::string Line(const Result& result) const;
  std::string Table() const;
  std::string Paint(const char* colour, const std::string& text) const;

  Setup setup_;
  bool colour_;
  Stopwatch stopwatch_;

  std::mutex mutex_;
  std::condition_variable stopping_;
  bool bar_shown_;
  Totals totals_;
  std::string active_cell_;
  std::string activity_;
  Stopwatch since_activity_;
  std::thread ticker_;
};

}  // namespace assay

#endif  // ASSAY_RESULTS_TERMINAL_H_
