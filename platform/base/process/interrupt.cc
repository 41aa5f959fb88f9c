#include "assay/base/process/interrupt.h"

#include <atomic>
#include <csignal>
#include <cstdlib>
#include <initializer_list>

namespace assay {
namespace {

std::atomic<int> caught_signal{0};

}  // namespace

void IgnoreWriteSignals() {
  for (const int signal : {SIGPIPE, SIGXFSZ}) std::signal(signal, SIG_IGN);
}

void CatchInterrupts() {
  IgnoreWriteSignals();
  struct sigaction action{};
  action.sa_handler = [](int signal) { caught_signal = signal; };
  action.sa_flags = SA_RESTART;
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction earlier{};
    sigaction(signal, &action, &earlier);
    // Under nohup, a hang-up is meant to be ignored.
    if (signal == SIGHUP && earlier.sa_handler == SIG_IGN) sigaction(signal, &earlier, nullptr);
  }
}

int InterruptSignal() { return caught_signal; }

void DieOfInterrupt() {
  std::signal(caught_signal, SIG_DFL);
  std::raise(caught_signal);
  std::_Exit(128 + caught_signal);
}

}  // namespace assay
