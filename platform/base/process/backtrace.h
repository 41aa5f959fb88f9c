// A dying worker's last words: printing them, and reading them back.
#ifndef ASSAY_BASE_PROCESS_BACKTRACE_H_
#define ASSAY_BASE_PROCESS_BACKTRACE_H_

#include <string>
#include <vector>

namespace assay {

// From now on a fatal signal, or SIGTERM, first prints the thread's stack with function names to
// standard error. On the calling thread that works after a stack overflow too.
void PrintBacktraceOnDeath();

struct LastWords {
  // What was printed last before the backtrace: an assertion's text, say.
  std::string line;
  // The frames that matter to the author of a plugin, innermost first.
  std::vector<std::string> frames;
};

LastWords FindLastWords(const std::string& output);

// Returns lines that end a message, each after a newline.
std::string LinesOf(const LastWords& words);

}  // namespace assay

#endif  // ASSAY_BASE_PROCESS_BACKTRACE_H_
