// Tells the user how to get back to a failure.
#ifndef ASSAY_ENGINE_OPTIONS_FAILURE_H_
#define ASSAY_ENGINE_OPTIONS_FAILURE_H_

#include <map>
#include <span>
#include <string>

#include "assay/engine/options/settings.h"
#include "assay/matrix/result.h"

namespace assay {

inline constexpr char kFailuresFolder[] = "failures";
// A rerun command writes here, so that looking into a failure does not replace its run.
inline constexpr char kRerunFolder[] = "rerun";

struct CellOfCase {
  CaseSource source;
  Cell cell;
};

// Gives the result the one shell command that runs just its cell again, and ends its message so. If
// the cell fails only after `earlier_cells`, the command runs those first.
void AddRerunCommand(const RunSettings& settings, const CaseSource& source, Result& result,
                     std::span<const CellOfCase> earlier_cells = {},
                     const std::vector<std::string>& more_flags = {});

// Returns the flags that give a rerun command this spec, and an output folder within the run's.
std::vector<std::string> RerunFlags(const CellSpec& spec, const std::string& out);

// Adds that command, and starts the cell's folder below failures/ afresh: with the message, the
// command and the attachments. If the folder cannot be written, the message says so.
void RecordFailure(const RunSettings& settings, const CaseSource& source,
                   const std::map<std::string, std::string>& attachments, Result& result,
                   std::span<const CellOfCase> earlier_cells = {});

}  // namespace assay

#endif  // ASSAY_ENGINE_OPTIONS_FAILURE_H_
