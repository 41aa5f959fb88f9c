// The doctor's checks, as its child process runs them.
#ifndef ASSAY_WORKFLOWS_DOCTOR_CHECKS_H_
#define ASSAY_WORKFLOWS_DOCTOR_CHECKS_H_

#include <optional>
#include <span>
#include <string>

#include "assay/plugin/float_mode.h"
#include "assay/plugin/registry.h"
#include "assay/workflows/doctor/doctor.h"

namespace assay::doctor {

struct Check {
  const char* name;
  // It returns if the plugin passes. An Error is a failure, but Unavailable is inconclusive.
  std::string (*run)(const CheckRequest& request);
  // If this is set, the later checks run only if this one passes.
  bool is_prerequisite = false;
  // The check applies only to this kind of component, if one is given.
  std::optional<ComponentKind> only;
  // If this is set, the check must return the same text in two processes.
  bool twice = false;
};

// The library's check "tables" returns a line for each component, such as "backend mine". Its other
// checks return no text.
std::span<const Check> LibraryChecks();
std::span<const Check> ComponentChecks();

// This check finds a library that changes the floating-point mode as it loads.
inline constexpr char kFloatModeAtLoading[] = "floating-point mode at loading";
// Throws if the modes differ, and says that `cause` has changed it.
void RequireSameFloatMode(const char* cause, FloatMode before, FloatMode after);

// Returns the options for all the components together.
Options OptionsOf(const CheckRequest& request);

}  // namespace assay::doctor

#endif  // ASSAY_WORKFLOWS_DOCTOR_CHECKS_H_
