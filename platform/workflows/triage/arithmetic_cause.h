// Tells when failures come from a looser arithmetic that the backend has not declared.
#ifndef ASSAY_PLATFORM_WORKFLOWS_TRIAGE_ARITHMETIC_CAUSE_H_
#define ASSAY_PLATFORM_WORKFLOWS_TRIAGE_ARITHMETIC_CAUSE_H_

#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "assay/workflows/triage/triage.h"

namespace assay {

// A small bug in one kernel can look like a looser arithmetic. So that counts as the cause only if
// a plain product of the same type shows it too. Any thread may use this.
class ArithmeticCauses {
 public:
  // The failure has its case.
  std::optional<Cause> Find(const DetailedResult& failure, Session& session);

 private:
  std::mutex mutex_;
  // This has the arithmetic that each plain product has shown, or else an empty text.
  std::map<std::string, std::string> shown_;
};

}  // namespace assay

#endif  // ASSAY_PLATFORM_WORKFLOWS_TRIAGE_ARITHMETIC_CAUSE_H_
