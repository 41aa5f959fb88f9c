// The pass for a graph tool in another process.
#ifndef ASSAY_BACKENDS_COMMAND_PASS_H_
#define ASSAY_BACKENDS_COMMAND_PASS_H_

#include <memory>

#include "assay/backends/command/backend.h"
#include "assay/pass/pass.h"

namespace assay::command {

// It fails if the tool gives a model that ONNX's checker rejects, or one with other inputs or
// outputs.
Pass MakeCommandPass(std::shared_ptr<CommandBackend> processes, const Options& options);

}  // namespace assay::command

#endif  // ASSAY_BACKENDS_COMMAND_PASS_H_
