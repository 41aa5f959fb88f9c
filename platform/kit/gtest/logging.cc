#include "assay/gtest/logging.h"

#include <glog/logging.h>

#include "assay/base/process/runner_notes.h"

namespace assay {

void InitTestLogging(const char* program) {
  FLAGS_logtostderr = true;
  google::InitGoogleLogging(program);
  // Under a runner, the process prints a backtrace that the runner can read.
  if (RunnersFolder().empty()) google::InstallFailureSignalHandler();
}

}  // namespace assay
