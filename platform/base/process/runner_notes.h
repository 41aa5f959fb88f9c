// A test program's side of its talk with `assay run`.
#ifndef ASSAY_PLATFORM_BASE_PROCESS_RUNNER_NOTES_H_
#define ASSAY_PLATFORM_BASE_PROCESS_RUNNER_NOTES_H_

#include <string>
#include <vector>

namespace assay {

// Returns the folder in which the runner takes saved cases, or "" if no runner started this
// process. The first call, which must come before main(), also ties the process to the runner's
// life, and lets it print a backtrace as it dies.
const std::string& RunnersFolder();

// Does nothing without a runner. `test` is empty for a note on the whole program.
void SendNote(const std::string& test, const std::string& key,
              const std::vector<std::string>& values);

}  // namespace assay

#endif  // ASSAY_PLATFORM_BASE_PROCESS_RUNNER_NOTES_H_
