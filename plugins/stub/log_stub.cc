#include "assay/stub/log_stub.h"

#include "assay/base/str_cat.h"

namespace assay {

void LogStub::Log(LogLevel level, std::string_view source, std::string_view message) {
  constexpr size_t kMostLines = 100'000;
  if (level >= lowest_) {
    const std::lock_guard lock(mutex_);
    lines_.push_back(LogLine(level, source, message));
    if (lines_.size() > kMostLines) {
      lines_.pop_front();
      ++dropped_;
    }
  }
  Stub::Log(level, source, message);
}

Attachments LogStub::Finish() {
  const std::lock_guard lock(mutex_);
  const std::string gap =
      dropped_ > 0 ? StrCat("(", dropped_, " earlier records are left out)\n") : "";
  return {{"log.txt", gap + StrJoin(lines_, "")}};
}

}  // namespace assay
