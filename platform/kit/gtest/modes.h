// Public: axes, their modes, and which combinations of them a test runs in.
#ifndef ASSAY_GTEST_MODES_H_
#define ASSAY_GTEST_MODES_H_

#include <functional>
#include <initializer_list>
#include <map>
#include <string>
#include <vector>

namespace assay {

struct ModeAxis {
  std::string name;
  std::vector<std::string> defaults;
  // Only for the tests that ask for them.
  std::vector<std::string> opt_in;
  // Around each test, outside its fixture's whole life. Either may be left out.
  std::function<void(const std::string& mode)> enter;
  std::function<void(const std::string& mode)> leave;
};

// Adds an axis to those that are built in: "backend", "level" (O0 to O3) and "dtype". Call it
// before InitGoogleTest(). Returns true, for a static's sake.
bool DefineAxis(ModeAxis axis);

// A mode for each of some axes.
using Combination = std::map<std::string, std::string>;

// One mode, or several in braces.
struct ModeList {
  // NOLINTBEGIN(google-explicit-constructor)
  ModeList(const char* mode);
  ModeList(std::initializer_list<const char*> modes);
  // NOLINTEND(google-explicit-constructor)
  ~ModeList();

  std::vector<std::string> names;
};

// Restrictions compose in any order: a mode runs if it is a default or was asked for, and is in
// every Only() for its axis. Make one with the functions below; its fields are internal.
struct [[nodiscard]] Restriction {
  enum Kind { kAxes, kOnly, kAlso, kAll, kPlus, kExcept, kFails };

  ~Restriction();

  Kind kind;
  std::string axis;
  std::vector<std::string> names;
  Combination combination;
  std::string reason;
  std::string message;
};

// The test's axes, in the order of its name. Otherwise they are backend and level.
Restriction Axes(const ModeList& axes);
// The reason tells `assay lint` that a test is meant to have one cell.
Restriction Only(const char* axis, const ModeList& modes, const char* reason = "");
Restriction Also(const char* axis, const ModeList& modes);
// Less the backends that need options, which run only where they are named.
Restriction AllModes(const char* axis);
// One more combination, with a mode for each axis.
Restriction Plus(const Combination& combination);
// The combinations that have all these modes are reported as skipped, with the reason.
Restriction Except(const Combination& combination, const char* reason);
// Those that have all these modes are known to fail, as if they called ExpectFailure().
Restriction ExpectFailureIn(const Combination& combination, const char* reason,
                            const char* message = "");

namespace internal {

struct TestCell {
  // "llvm_cpu_O3".
  std::string suffix;
  // In the order of the test's axes.
  std::vector<std::pair<std::string, std::string>> modes;
  // Empty unless it is excluded.
  std::string skipped_because;
  // If the restrictions are wrong, this says how, and the test's one cell only fails.
  std::string mistake;
  // These are the arguments of ExpectFailure(), unless the first is empty.
  std::string fails_because;
  std::string fails_with;
};

// Throws if a restriction names an unknown axis or mode, or if no cell is left to run. A backend
// runs only at the levels that it has, and one without levels at O0.
std::vector<TestCell> ExpandModes(const std::vector<Restriction>& restrictions);

// Throws if there is none.
ModeAxis FindAxis(const std::string& name);

}  // namespace internal
}  // namespace assay

#endif  // ASSAY_GTEST_MODES_H_
