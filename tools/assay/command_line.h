// Flags and help. gflags holds the flags, but its own parser would accept any command's, exit with
// status 1 on a mistake, and suggest nothing.
#ifndef ASSAY_TOOLS_ASSAY_COMMAND_LINE_H_
#define ASSAY_TOOLS_ASSAY_COMMAND_LINE_H_

#include <span>
#include <string>
#include <vector>

#include "assay/tools/assay/command.h"

namespace assay {

// Gives the request the flags among `words` as its options, and the other words as its operands. Of
// a flag that is given twice, the last counts, unless its help says that it may be repeated.
void ParseFlags(const Command& command, std::span<const std::string> words, Request& request);

bool AsksForHelp(std::span<const std::string> words);
std::string Help(const Command& command);
std::string Overview(std::span<const Command> commands);

}  // namespace assay

#endif  // ASSAY_TOOLS_ASSAY_COMMAND_LINE_H_
