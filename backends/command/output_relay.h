// Turns what a compiler's process prints into log records, in bounded memory.
#ifndef ASSAY_BACKENDS_COMMAND_OUTPUT_RELAY_H_
#define ASSAY_BACKENDS_COMMAND_OUTPUT_RELAY_H_

#include <deque>
#include <string>
#include <string_view>

#include "assay/base/stopwatch.h"
#include "assay/host/host.h"

namespace assay::command {

// It logs the first mebibyte of a model's output whole. After that, it logs only the last lines
// before each pause, and says how much it left out.
class OutputRelay {
 public:
  void Add(std::string_view bytes, Host& host);
  // Logs all that it holds back, an unfinished line too.
  void Flush(Host& host);
  // The process is silent, and may hang. A process that pauses often must not get around the limit.
  void FlushAtPause(Host& host);

  // The starts of the last lines that were not empty.
  const std::deque<std::string>& last_lines() const { return last_lines_; }

 private:
  void EndLine(Host& host);

  std::string unfinished_line_;
  size_t bytes_logged_ = 0;
  // How many bytes and how many of the last lines have come since the limit or the last flush.
  size_t bytes_held_ = 0;
  size_t lines_held_ = 0;
  Stopwatch since_flush_;
  std::deque<std::string> last_lines_;
};

}  // namespace assay::command

#endif  // ASSAY_BACKENDS_COMMAND_OUTPUT_RELAY_H_
