// Public: captures what is logged.
#ifndef ASSAY_STUB_LOG_STUB_H_
#define ASSAY_STUB_LOG_STUB_H_

#include <deque>
#include <mutex>
#include <vector>

#include "assay/plugin/components.h"

namespace assay {

// Keeps the latest 100,000 records from a level up, and hands all on. Attaches them as log.txt.
class LogStub : public Stub {
 public:
  explicit LogStub(Host& parent, LogLevel lowest = LogLevel::kDebug);
  ~LogStub() override;

  // Throws if some have been dropped, since no count or absence could then be trusted.
  std::vector<LogRecord> records() const;
  void Clear();
  // For the records to come.
  void SetLevel(LogLevel lowest);

  void Log(LogLevel level, std::string_view source, std::string_view message) override;
  Attachments Finish() override;

 private:
  mutable std::mutex mutex_;
  LogLevel lowest_;
  std::deque<LogRecord> records_;
  int64_t dropped_ = 0;
};

}  // namespace assay

#endif  // ASSAY_STUB_LOG_STUB_H_
