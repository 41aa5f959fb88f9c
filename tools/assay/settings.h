// The flags that say how a cell runs, for every command that runs one.
#ifndef ASSAY_TOOLS_ASSAY_SETTINGS_H_
#define ASSAY_TOOLS_ASSAY_SETTINGS_H_

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "assay/engine/options/job.h"
#include "assay/matrix/suite/suite.h"
#include "assay/tools/assay/command.h"

namespace assay {

// Less "faker" and "timeout", whose defaults depend on the command.
std::vector<std::string> SettingsFlags();

RunSettings MakeSettings(const Invocation& invocation, const Suite& suite, const std::string& out);

// Returns --out, or rerun/ within it if a case that is about to be read is among its results.
std::string ChooseOutputFolder(const std::vector<CaseSource>& cases);

// Calls `run`, which parses the command's `words` and carries it out. If the command writes
// reports, but is refused before it replaces those in --out, they are marked as stale.
int RunWithoutStaleReports(const Command& command, std::span<const std::string> words,
                           const std::function<int()>& run);

int JobCount();

ComponentSpec ParseOneComponent(const std::string& text);

// Throws if the number is negative, or not finite.
double RequireNumber(const char* flag, double number);

}  // namespace assay

#endif  // ASSAY_TOOLS_ASSAY_SETTINGS_H_
