// Flags and help. gflags holds the flags, but its own parser would accept any command's, exit with
// status 1 on a mistake, and suggest nothing.
#ifndef ASSAY_TOOLS_ASSAY_COMMAND_LINE_H_
#define ASSAY_TOOLS_ASSAY_COMMAND_LINE_H_

#include <span>
#include <string>
#include <vector>

#include "assay/tools/assay/command.h"

namespace assay {

// Sets the flags among `words`, and returns the other words. Of a flag that is given twice, the
// last counts, unless its help says that it may be repeated.
std::vector<std::string> ParseFlags(const Command& command, std::span<const std::string> words);

bool AsksForHelp(std::span<const std::string> words);
bool WasGiven(const std::string& flag);
// "--name=value".
std::string FlagAsWord(const std::string& flag);

// A line on the standard output, at once.
void Say(const std::string& line);

std::string Help(const Command& command);
std::string Overview(std::span<const Command> commands);

}  // namespace assay

#endif  // ASSAY_TOOLS_ASSAY_COMMAND_LINE_H_
