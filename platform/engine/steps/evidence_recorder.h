// The host that a backend under test gets, which notes what the checkers need to know.
#ifndef ASSAY_PLATFORM_ENGINE_STEPS_EVIDENCE_RECORDER_H_
#define ASSAY_PLATFORM_ENGINE_STEPS_EVIDENCE_RECORDER_H_

#include <map>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "assay/engine/steps/executor.h"

namespace assay {

// Keeps the first warnings and errors, the list of used code, and the custom operators without a
// reference that the backend has taken.
class EvidenceRecorder : public Host {
 public:
  using Host::Host;

  void Log(LogLevel level, std::string_view source, std::string_view message) override;
  std::shared_ptr<const Operator> FindOperator(std::string_view name) override;

  // Adds to what the execution has.
  void CopyTo(Execution& execution);

 private:
  std::mutex mutex_;
  std::string used_code_;
  std::map<LogLevel, int> counts_;
  std::vector<LogRecord> records_;
  std::set<std::string> without_reference_;
};

}  // namespace assay

#endif  // ASSAY_PLATFORM_ENGINE_STEPS_EVIDENCE_RECORDER_H_
