// Checks a plugin against the ABI's contract. The checks run in a child process, and in a new one
// after each that does not pass, so a plugin that crashes or hangs only fails that check.
#ifndef ASSAY_WORKFLOWS_DOCTOR_DOCTOR_H_
#define ASSAY_WORKFLOWS_DOCTOR_DOCTOR_H_

#include <functional>
#include <span>
#include <string>

#include "assay/plugin/components.h"

namespace assay::doctor {

struct Examination {
  std::string plugin;
  // Has the oracle, and the names that are taken.
  std::string built_in_folder;
  // A CASE argument to use in place of the doctor's own small models. May be empty.
  std::string sample;
  // "key=value:key=value". Each component gets those that it lists.
  std::string options;
  // For each check; 0 for no limit.
  double timeout_seconds = 0;
};

struct CheckResult {
  // "backend mine", or the library's path.
  std::string subject;
  std::string check;
  Verdict verdict;
  // Whether other checks build on it.
  bool vital;
};

// Reports each check as it ends. Those that build on one that did not pass are left out.
void Examine(const Examination& examination, const std::function<void(const CheckResult&)>& report);

// Says which floating-point mode the plugin sets as it loads. Empty if it sets none, or cannot
// load.
std::string FloatModeSetByLoading(const Examination& examination);

// Given this first argument, the running program must call ExamineMain() with the others.
inline constexpr char kExamineArgument[] = "--examine";
int ExamineMain(std::span<const std::string> arguments);

}  // namespace assay::doctor

#endif  // ASSAY_WORKFLOWS_DOCTOR_DOCTOR_H_
