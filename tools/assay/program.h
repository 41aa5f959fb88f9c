// What the assay program does around its commands.
#ifndef ASSAY_TOOLS_ASSAY_PROGRAM_H_
#define ASSAY_TOOLS_ASSAY_PROGRAM_H_

#include <string>
#include <vector>

#include "assay/tools/assay/command.h"

namespace assay {

struct Program {
  // A worker does not call this.
  std::vector<Command> (*commands)();
  // If the program lacks some of Assay's commands, this is the error for any other name.
  std::string limitation;
};

// Carries out the command that the arguments name, or serves as a worker. Returns the exit status.
int ProgramMain(int argc, char** argv, const Program& program);

}  // namespace assay

#endif  // ASSAY_TOOLS_ASSAY_PROGRAM_H_
