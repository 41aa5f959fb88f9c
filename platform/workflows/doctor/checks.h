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

struct Patient {
  Examination examination;
  // An index among the plugin's components, for their checks.
  size_t component = 0;
};

struct Check {
  const char* name;
  // Returns if the plugin passes. An Error is a failure, but Unavailable is inconclusive.
  std::string (*run)(const Patient& patient);
  // Whether the later checks build on it.
  bool vital = false;
  // Absent if it is for every kind.
  std::optional<ComponentKind> only;
  // Whether it must return the same text in two processes.
  bool twice = false;
};

// One returns a line for each component, such as "backend mine". The others return nothing.
std::span<const Check> LibraryChecks();
std::span<const Check> ComponentChecks();

// The library's check of the floating-point mode that loading it leaves.
inline constexpr char kFloatModeAtLoading[] = "floating-point mode at loading";
// Throws if the modes differ, and says that `cause` has changed it.
void RequireSameFloatMode(const char* cause, FloatMode before, FloatMode after);

// All that the examination has.
Options OptionsOf(const Examination& examination);

}  // namespace assay::doctor

#endif  // ASSAY_WORKFLOWS_DOCTOR_CHECKS_H_
