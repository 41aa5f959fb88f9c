// From the backend's options to the program that it starts.
#ifndef ASSAY_BACKENDS_COMMAND_COMMAND_LINE_H_
#define ASSAY_BACKENDS_COMMAND_COMMAND_LINE_H_

#include <string>

#include "assay/backends/command/process.h"
#include "assay/base/options.h"

namespace assay::command {

// `adapter` is the path of the script that serves a Python module. Throws InvalidInput unless the
// options name one compiler.
Command CommandOf(const Options& options, const std::string& adapter);

}  // namespace assay::command

#endif  // ASSAY_BACKENDS_COMMAND_COMMAND_LINE_H_
