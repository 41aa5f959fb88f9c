#include <glog/logging.h>
#include <gmock/gmock.h>

int main(int argc, char** argv) {
  FLAGS_logtostderr = true;
  google::InitGoogleLogging(argv[0]);
  google::InstallFailureSignalHandler();
  ::testing::InitGoogleMock(&argc, argv);
  return RUN_ALL_TESTS();
}

// ONNX Runtime never frees its description of the processor.
// NOLINTNEXTLINE(bugprone-reserved-identifier): LeakSanitizer looks for this name.
extern "C" [[gnu::weak]] const char* __lsan_default_suppressions() {
  return "leak:cpuinfo_x86_linux_init";
}
