// Says what a process was doing if it dies.
#ifndef ASSAY_PLATFORM_BASE_PROCESS_DEATH_MESSAGE_H_
#define ASSAY_PLATFORM_BASE_PROCESS_DEATH_MESSAGE_H_

#include <array>
#include <csignal>
#include <string>

namespace assay {

// While it exists, a fatal signal first prints the line, and then has its usual effect. Only the
// outermost one of a process does anything.
class ScopedDeathMessage {
 public:
  explicit ScopedDeathMessage(const std::string& line);
  ScopedDeathMessage(const ScopedDeathMessage&) = delete;
  ScopedDeathMessage& operator=(const ScopedDeathMessage&) = delete;
  ~ScopedDeathMessage();

 private:
  static constexpr std::array kSignals = {SIGSEGV, SIGBUS,  SIGILL, SIGFPE,
                                          SIGABRT, SIGTRAP, SIGTERM};

  static void OnSignal(int signal, siginfo_t* info, void* context);
  void RestoreHandlers() const;

  const std::string line_;
  std::array<struct sigaction, kSignals.size()> earlier_{};
};

}  // namespace assay

#endif  // ASSAY_PLATFORM_BASE_PROCESS_DEATH_MESSAGE_H_
