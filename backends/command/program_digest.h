// Tells one build of a compiler's program from another.
#ifndef ASSAY_BACKENDS_COMMAND_PROGRAM_DIGEST_H_
#define ASSAY_BACKENDS_COMMAND_PROGRAM_DIGEST_H_

#include <string>

#include "assay/backends/command/process.h"

namespace assay::command {

// Hashes the contents of the program, of the files that its arguments name, and of the libraries
// that it has loaded from outside the system's folders. No path goes into the hash.
std::string ProgramDigest(const Process& process);

}  // namespace assay::command

#endif  // ASSAY_BACKENDS_COMMAND_PROGRAM_DIGEST_H_
