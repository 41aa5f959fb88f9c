#include "assay/stub/log_stub.h"

#include "assay/base/error.h"
#include "assay/base/text.h"

namespace assay {

LogStub::LogStub(Host& parent, LogLevel lowest) : Stub(parent), lowest_(lowest) {}
LogStub::~LogStub() = default;

std::vector<LogRecord> LogStub::records() const {
  const std::lock_guard lock(mutex_);
  if (dropped_ > 0) {
    throw InvalidInput("the log has lost its first ", Counted(dropped_, "record"),
                       "; Clear() it on the way, or raise its level");
  }
  return {records_.begin(), records_.end()};
}

void LogStub::Clear() {
  const std::lock_guard lock(mutex_);
  records_.clear();
  dropped_ = 0;
}

void LogStub::SetLevel(LogLevel lowest) {
  const std::lock_guard lock(mutex_);
  lowest_ = lowest;
}

void LogStub::Log(LogLevel level, std::string_view source, std::string_view message) {
  constexpr size_t kMostRecords = 100'000;
  Stub::Log(level, source, message);
  const std::lock_guard lock(mutex_);
  if (level < lowest_) return;
  records_.push_back({level, std::string(source), std::string(message)});
  if (records_.size() <= kMostRecords) return;
  records_.pop_front();
  ++dropped_;
}

Attachments LogStub::Finish() {
  const std::lock_guard lock(mutex_);
  std::string text = dropped_ > 0 ? StrCat("(", dropped_, " earlier records are left out)\n") : "";
  for (const LogRecord& record : records_)
    text += LogLine(record.level, record.source, record.message);
  return {{"log.txt", text}};
}

}  // namespace assay
