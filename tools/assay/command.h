// The commands of the assay program.
#ifndef ASSAY_TOOLS_ASSAY_COMMAND_H_
#define ASSAY_TOOLS_ASSAY_COMMAND_H_

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "assay/workflows/request/request.h"
#include "assay/workflows/run/failure_triager.h"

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
  std::function<int(const Request& request)> run;
  // A command may start the program again with this first argument, to have `child_main` called.
  std::string child_argument;
  int (*child_main)(std::span<const std::string> arguments) = nullptr;
};

Command RunCommand(FailureTriager triage);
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
