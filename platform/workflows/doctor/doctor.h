// Checks a plugin against the ABI's contract. The checks run in a child process, and in a new one
// after each that does not pass, so a plugin that crashes or hangs only fails that check.
#ifndef ASSAY_WORKFLOWS_DOCTOR_DOCTOR_H_
#define ASSAY_WORKFLOWS_DOCTOR_DOCTOR_H_

#include <functional>
#include <span>
#include <string>

#include "assay/plugin/components.h"

namespace assay::doctor {

struct CheckRequest {
  std::string plugin;
  // The plugins in this folder supply the oracle, and their names are already taken.
  std::string built_in_folder;
  // This CASE argument, unless it is empty, replaces the doctor's own small models.
  std::string sample;
  // The form is "key=value:key=value". Each component gets the options that it lists.
  std::string options;
  // The limit applies to each check, and 0 means none.
  double timeout_seconds = 0;
  // This is the index of the component to check. CheckPlugin() sets it to each in turn.
  size_t component = 0;
};

struct CheckResult {
  // This is the library's path, or a component such as "backend mine".
  std::string subject;
  std::string check;
  Verdict verdict;
  bool is_prerequisite;
};

// Reports each check as it ends. Those that build on one that did not pass are left out.
void CheckPlugin(CheckRequest request, const std::function<void(const CheckResult&)>& report);

// Says which floating-point mode the plugin sets as it loads. The text is empty if it sets none, or
// cannot load.
std::string FloatModeSetByLoading(const CheckRequest& request);

// Given this first argument, the running program must call RunChecksMain() with the others.
inline constexpr char kRunChecksArgument[] = "--run-checks";
int RunChecksMain(std::span<const std::string> arguments);

}  // namespace assay::doctor

#endif  // ASSAY_WORKFLOWS_DOCTOR_DOCTOR_H_
