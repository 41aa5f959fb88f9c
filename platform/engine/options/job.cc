#include "assay/engine/options/job.h"

#include "assay/matrix/axes.h"

namespace assay {

ComponentSpec BackendOf(const Mode& mode) {
  ComponentSpec backend = mode.backend;
  for (const auto& [axis, value] : mode.axes) {
    if (axis.starts_with(kOptionAxis))
      backend.options.values[axis.substr(kOptionAxis.size())] = value;
  }
  return backend;
}

std::string ToString(Phase phase) {
  constexpr const char* kNames[] = {"loading the case",
                                    "faking",
                                    "running the oracle",
                                    "applying passes",
                                    "waiting for the backend",
                                    "compiling",
                                    "running",
                                    "releasing the model",
                                    "checking",
                                    "saving the failure"};
  return kNames[static_cast<int>(phase)];
}

}  // namespace assay
