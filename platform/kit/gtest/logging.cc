#include "assay/gtest/logging.h"

#include <glog/logging.h>

namespace assay {

void InitTestLogging(const char* program) {
  FLAGS_logtostderr = true;
  google::InitGoogleLogging(program);
  google::InstallFailureSignalHandler();
}

}  // namespace assay
