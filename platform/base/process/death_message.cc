#include "assay/base/process/death_message.h"

#include <unistd.h>

#include <atomic>
#include <tuple>

#include "assay/base/files.h"

namespace assay {
namespace {

std::atomic<const ScopedDeathMessage*> outermost;

}  // namespace

ScopedDeathMessage::ScopedDeathMessage(const std::string& line) : line_("\n" + line + "\n") {
  if (const ScopedDeathMessage* none = nullptr; !outermost.compare_exchange_strong(none, this))
    return;
  struct sigaction action{};
  action.sa_sigaction = OnSignal;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  for (size_t i = 0; i < kSignals.size(); ++i) sigaction(kSignals[i], &action, &earlier_[i]);
}

ScopedDeathMessage::~ScopedDeathMessage() {
  if (outermost != this) return;
  RestoreHandlers();
  outermost = nullptr;
}

void ScopedDeathMessage::RestoreHandlers() const {
  for (size_t i = 0; i < kSignals.size(); ++i) sigaction(kSignals[i], &earlier_[i], nullptr);
}

void ScopedDeathMessage::OnSignal(int signal, siginfo_t* info, void* /*context*/) {
  if (const ScopedDeathMessage* self = outermost) {
    std::ignore = WriteAll(STDERR_FILENO, self->line_);
    self->RestoreHandlers();
  }
  // A fault comes again by itself when this returns, and the earlier handler then sees its address.
  if (info->si_code <= 0 || signal == SIGTRAP) std::raise(signal);
}

}  // namespace assay
