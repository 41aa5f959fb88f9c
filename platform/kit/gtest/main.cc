#include <gmock/gmock.h>

#include "assay/gtest/logging.h"

int main(int argc, char** argv) {
  assay::InitTestLogging(argv[0]);
  ::testing::InitGoogleMock(&argc, argv);
  return RUN_ALL_TESTS();
}
