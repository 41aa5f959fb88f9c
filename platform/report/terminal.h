// What a run shows while it goes, and at its end.
#ifndef ASSAY_REPORT_TERMINAL_H_
#define ASSAY_REPORT_TERMINAL_H_

#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <string>
#include <thread>

#include "assay/base/stopwatch.h"
#include "assay/report/totals.h"

namespace assay {

// Writes to standard output. On a terminal: a live progress bar, and failures as they come.
// Elsewhere: a plain line for each cell.
class Terminal {
 public:
  struct Setup {
    int64_t cells = 0;
    // Whether even a terminal gets a line for each cell.
    bool every_cell = false;
    // Whether a terminal may have the bar. It would get in the way of a debugger.
    bool live = true;
  };

  explicit Terminal(const Setup& setup);
  ~Terminal();

  void Add(const Result& result);

  // Takes the bar away. Prints the table by backend and level, and a closing line.
  void Finish(const std::string& output_folder);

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
  std::thread ticker_;
};

}  // namespace assay

#endif  // ASSAY_REPORT_TERMINAL_H_
