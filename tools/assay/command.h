// The commands of the assay program.
#ifndef ASSAY_TOOLS_ASSAY_COMMAND_H_
#define ASSAY_TOOLS_ASSAY_COMMAND_H_

#include <string>
#include <vector>

#include "assay/workflows/request/request.h"

namespace assay {

inline constexpr int kExitOk = 0;
inline constexpr int kExitFailures = 1;
inline constexpr int kExitRefused = 2;

struct Command {
  std::string name;
  std::string operands;
  std::string summary;
  // The help shows this after the summary.
  std::string details;
  // The command takes these gflags, and its help lists them in this order.
  std::vector<std::string> flags;
  // Returns the exit status. An Error that it throws is a refusal.
  int (*run)(const Request& request);
};

Command RunCommand();
Command TriageCommand();
Command FuzzCommand();
Command ListCommand();
Command SubmitCommand();
Command MergeCommand();
Command DiffCommand();
Command SummaryCommand();
Command AccuracyCommand();
Command ExpectCommand();
Command TimingsCommand();
Command ShowCommand();
Command PluginsCommand();
Command DoctorCommand();
Command LintCommand();
Command NewCommand();

}  // namespace assay

#endif  // ASSAY_TOOLS_ASSAY_COMMAND_H_
