// glog has such a handler, but it cannot name a function that faults in its first instruction, and
// has no stack to run on after an overflow.
#include "assay/base/process/backtrace.h"

#include <absl/debugging/symbolize.h>
#include <dlfcn.h>
#include <execinfo.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <csignal>
#include <tuple>

#include "assay/base/files.h"
#include "assay/base/subprocess.h"
#include "assay/base/text.h"

namespace assay {
namespace {

constexpr std::string_view kHeading = "\n*** backtrace ***\n";
constexpr std::string_view kFrame = "  at ";

void Print(std::string_view text) { std::ignore = WriteAll(STDERR_FILENO, text); }

// Allocates nothing, since the heap may be what is broken.
void PrintFrame(const char* address) {
  char text[512];
  Dl_info library{};
  Print(kFrame);
  if (absl::Symbolize(address, text, sizeof(text))) {
    Print(text);
  } else if (dladdr(address, &library) != 0 && library.dli_fname) {
    const std::string_view path = library.dli_fname;
    Print(path.substr(path.rfind('/') + 1));
    Print("+0x");
    Print({text,
           std::to_chars(text, std::end(text), address - static_cast<char*>(library.dli_fbase), 16)
               .ptr});
  } else {
    Print("generated or unmapped code");
  }
  Print("\n");
}

void OnFatalSignal(int signal, siginfo_t* /*info*/, void* context) {
  alarm(3);  // In case this gets stuck on a lock that the dying code holds.
  const auto* fault =
      std::bit_cast<const char*>(static_cast<ucontext_t*>(context)->uc_mcontext.gregs[REG_RIP]);
  Print(kHeading);
  PrintFrame(fault);
  void* frames[64];
  void** const end = frames + backtrace(frames, std::size(frames));
  // The frames before the fault's are this handler's. The later ones point just past their calls.
  for (void** frame = std::find(frames, end, fault); end - frame > 1; ++frame) {
    PrintFrame(static_cast<const char*>(frame[1]) - 1);
  }
  std::raise(signal);
}

bool IsPlumbing(std::string_view frame) {
  return frame.starts_with("std::_Function_handler") || frame.starts_with("libc.so");
}

}  // namespace

void PrintBacktraceOnDeath() {
  absl::InitializeSymbolizer(ExecutablePath().c_str());
  void* frame = nullptr;
  backtrace(&frame, 1);  // Its first call loads a library.

  static char spare_stack[1 << 17];
  const stack_t stack{.ss_sp = spare_stack, .ss_flags = 0, .ss_size = sizeof(spare_stack)};
  sigaltstack(&stack, nullptr);
  struct sigaction action{};
  action.sa_sigaction = OnFatalSignal;
  action.sa_flags = static_cast<int>(SA_SIGINFO | SA_ONSTACK | SA_RESETHAND);
  for (const int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, SIGTERM})
    sigaction(signal, &action, nullptr);
}

LastWords FindLastWords(const std::string& output) {
  constexpr size_t kLongestLine = 300;
  const size_t heading = std::min(output.rfind(kHeading), output.size());
  LastWords words;
  for (const std::string& line : Split(std::string_view(output).substr(0, heading), '\n')) {
    // Not a line of glog's own backtrace, which follows the text of a failed CHECK.
    const std::string text = OneLine(line);
    if (!text.empty() && !text.starts_with("@ ") && !text.starts_with("*** "))
      words.line = text.substr(0, kLongestLine);
  }
  for (const std::string& line : Split(std::string_view(output).substr(heading), '\n')) {
    if (!line.starts_with(kFrame)) continue;
    const std::string frame = line.substr(kFrame.size());
    if (frame.starts_with("assay::Serve") || frame.starts_with("assay::CallComponent")) break;
    if (!IsPlumbing(frame) && (words.frames.empty() || words.frames.back() != frame))
      words.frames.push_back(frame);
  }
  return words;
}

std::string LinesOf(const LastWords& words) {
  constexpr size_t kFramesShown = 8;
  std::string lines = words.line.empty() ? "" : "\nlast output: " + words.line;
  for (size_t i = 0; i < std::min(words.frames.size(), kFramesShown); ++i)
    lines += "\n  at " + words.frames[i];
  return lines;
}

}  // namespace assay
