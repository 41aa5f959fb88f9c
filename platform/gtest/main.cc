#include <glog/logging.h>
#include <gmock/gmock.h>

int main(int argc, char** argv) {
  FLAGS_logtostderr = true;
  google::InitGoogleLogging(argv[0]);
  google::InstallFailureSignalHandler();
  ::testing::InitGoogleMock(&argc, argv);
  return RUN_ALL_TESTS();
}
