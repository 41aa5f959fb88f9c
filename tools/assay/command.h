// The commands of the assay program.
#ifndef ASSAY_TOOLS_ASSAY_COMMAND_H_
#define ASSAY_TOOLS_ASSAY_COMMAND_H_

#include <string>
#include <vector>

namespace assay {

inline constexpr int kExitOk = 0;
inline constexpr int kExitFailures = 1;
inline constexpr int kExitRefused = 2;

struct Invocation {
  // As the shell gave it, starting with the program.
  std::vector<std::string> words;
  // The program's path as the user would type it, from any folder.
  std::string program;
  // What follows the command and is not a flag.
  std::vector<std::string> operands;
};

struct Command {
  std::string name;
  std::string operands;
  std::string summary;
  // The rest of its help.
  std::string details;
  // The gflags that it takes, in the order of its help.
  std::vector<std::string> flags;
  // Returns the exit status. An Error that it throws is a refusal.
  int (*run)(const Invocation& invocation);
};

Command RunCommand();
Command TriageCommand();
Command FuzzCommand();
Command ListCommand();
Command SubmitCommand();
Command MergeCommand();
Command DiffCommand();
Command ExpectCommand();
Command TimingsCommand();
Command ShowCommand();
Command PluginsCommand();
Command DoctorCommand();
Command LintCommand();
Command NewCommand();

}  // namespace assay

#endif  // ASSAY_TOOLS_ASSAY_COMMAND_H_
