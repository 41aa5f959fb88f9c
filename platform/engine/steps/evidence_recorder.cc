#include "assay/engine/steps/evidence_recorder.h"

#include "assay/engine/code/used_code.h"
#include "assay/engine/steps/custom_operators.h"

namespace assay {

void EvidenceRecorder::Log(LogLevel level, std::string_view source, std::string_view message) {
  constexpr int kMostOfALevel = 100;
  if (source != kUsedCodeSource) Host::Log(level, source, message);
  const std::lock_guard lock(mutex_);
  if (source == kUsedCodeSource) used_code_ = message;
  if (level < LogLevel::kWarning || ++counts_[level] > kMostOfALevel) return;
  records_.push_back({level, std::string(source), std::string(message)});
}

std::shared_ptr<const Operator> EvidenceRecorder::FindOperator(std::string_view name) {
  std::shared_ptr<const Operator> op = Host::FindOperator(name);
  if (op && LacksReference(name, *op)) {
    const std::lock_guard lock(mutex_);
    without_reference_.emplace(name);
  }
  return op;
}

void EvidenceRecorder::CopyTo(Execution& execution) {
  const std::lock_guard lock(mutex_);
  execution.log.insert(execution.log.end(), records_.begin(), records_.end());
  execution.used_code = used_code_;
  std::vector<std::string>& names = execution.operators_without_reference;
  names.insert(names.end(), without_reference_.begin(), without_reference_.end());
}

}  // namespace assay
