// The flags that several commands take.
#ifndef ASSAY_TOOLS_ASSAY_SHARED_FLAGS_H_
#define ASSAY_TOOLS_ASSAY_SHARED_FLAGS_H_

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "assay/tools/assay/command.h"
#include "assay/workflows/request/selection.h"

namespace assay {

inline constexpr char kCaseHelp[] =
    "A CASE is a folder in ONNX's backend-test layout, a folder to search for such\n"
    "folders and for loose models, a model's file, a suite file (.toml), or\n"
    "one of ONNX's own suites: onnx:node, onnx:pytorch, onnx:simple, onnx:models. Each\n"
    "case gives one cell, <case>__<backend>_O<level>, for each backend and level, with\n"
    "_<value> for each further axis. Flags override a suite file.\n";

inline constexpr char kProgramHelp[] =
    "A CASE may also be a GoogleTest program. Each of its tests is then a cell, under\n"
    "its own name.\n";

// Defines a flag for each row of the table of a cell's options.
void DefineCellFlags();

// Returns `own`, then the flags of a cell's options, and then `last`. A flag such as fuzz_seed
// among `own` takes the place of the one that it is named after.
std::vector<std::string> WithCellFlags(const std::string& command, std::vector<std::string> own,
                                       const std::vector<std::string>& last = {});

// Describes the plugins that the request names, with the built-in ones.
Catalog DescribePlugins(const Request& request, const CatalogRequest& wanted);

// Calls `run`, which parses the command's `words` and carries it out. If the command writes
// reports, but is refused before it replaces those in --out, they are marked as stale.
int RunWithoutStaleReports(const Command& command, std::span<const std::string> words,
                           const std::function<int()>& run);

}  // namespace assay

#endif  // ASSAY_TOOLS_ASSAY_SHARED_FLAGS_H_
