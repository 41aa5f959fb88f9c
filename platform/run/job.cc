#include "assay/run/job.h"

namespace assay {

std::string ToString(Phase phase) {
  constexpr const char* kNames[] = {
      "loading the case", "faking",  "running the oracle", "applying passes",
      "compiling",        "running", "checking",           "saving the failure"};
  return kNames[static_cast<int>(phase)];
}

}  // namespace assay
