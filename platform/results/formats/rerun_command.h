// Adapts a stored rerun command to the place where its folder is now.
#ifndef ASSAY_RESULTS_FORMATS_RERUN_COMMAND_H_
#define ASSAY_RESULTS_FORMATS_RERUN_COMMAND_H_

#include <string>

namespace assay {

// Returns the command with its --out below `out`.
std::string WithOutputFolder(const std::string& command, const std::string& out);

// Returns the command `PROGRAM run CASE ...` with another case.
std::string WithCase(const std::string& command, const std::string& path);

}  // namespace assay

#endif  // ASSAY_RESULTS_FORMATS_RERUN_COMMAND_H_
