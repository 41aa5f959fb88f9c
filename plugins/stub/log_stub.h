// Captures what is logged.
#ifndef ASSAY_STUB_LOG_STUB_H_
#define ASSAY_STUB_LOG_STUB_H_

#include <deque>
#include <mutex>
#include <string>

#include "assay/plugin/components.h"

namespace assay {

// Keeps the records from a level up, and hands all of them on. Attaches them as log.txt.
class LogStub : public Stub {
 public:
  LogStub(Host& parent, LogLevel lowest) : Stub(parent), lowest_(lowest) {}

  void Log(LogLevel level, std::string_view source, std::string_view message) override;
  Attachments Finish() override;

 private:
  const LogLevel lowest_;
  std::mutex mutex_;
  // The latest, since those are nearest to a failure.
  std::deque<std::string> lines_;
  int64_t dropped_ = 0;
};

}  // namespace assay

#endif  // ASSAY_STUB_LOG_STUB_H_
