// How often a run opens a device, and what a fault of the device does to later cells.
#include <gmock/gmock.h>

#include <set>

#include "assay/base/str_cat.h"
#include "assay/base/text.h"
#include "assay/tests/assay_process.h"

namespace assay {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::SizeIs;

class DeviceFaultTest : public ::testing::Test {
 protected:
  // The fourth case differs from the others. Larger files run first, so spaces put them in order.
  DeviceFaultTest() {
    for (int i = 0; i < kCases; ++i) {
      here_.AddModel(StrCat("m", i),
                     StrCat("g (float[", i + 2, "] x) => (y) { y = ", i == 3 ? "Abs" : "Identity",
                            "(x) ", std::string(100 * (kCases - i), ' '), "}"));
    }
  }

  // Returns the cases of the cells that did not pass.
  std::vector<std::string> Run(const std::string& arguments) {
    const Finished run = here_.Run(StrCat("ASSAY_LEASE_DIR=leases assay run m*.onnxtxt --plugins=",
                                          DataPath("tests/cli/device.so"), " ", arguments));
    std::vector<std::string> failed;
    for (const auto& [cell, result] : here_.Results()) {
      if (result.status != Status::kPass) failed.push_back(cell.substr(0, 2));
    }
    EXPECT_EQ(here_.Results().size(), kCases) << run.err;
    return failed;
  }

  // There is a line for each process and each count of openings that a cell saw in it.
  std::set<std::string> Opens() const {
    const std::vector<std::string> lines = Split(ReadFile(here_ / "opens.txt"), '\n');
    EXPECT_GE(lines.size(), kCases);
    std::set<std::string> distinct(lines.begin(), lines.end());
    distinct.erase("");
    return distinct;
  }

  static constexpr int kCases = 8;
  Workspace here_;
};

TEST_F(DeviceFaultTest, AWorkerStaysWithOneOfEightDevicesAndOpensItOnce) {
  EXPECT_THAT(Run("--backends=ascend --opt=3 --jobs=1 --stubs=opens"), ElementsAre());
  EXPECT_THAT(Opens(), ElementsAre(EndsWith(" 1")));
}

TEST_F(DeviceFaultTest, TwoWorkersOpenTheirDeviceOnceEach) {
  EXPECT_THAT(Run("--backends=ascend --opt=3 --jobs=2 --devices=5 --stubs=opens"), ElementsAre());
  EXPECT_LE(Opens().size(), 2);
  EXPECT_THAT(Opens(), Each(EndsWith(" 1")));
}

TEST_F(DeviceFaultTest, ALastingFaultFailsOneCellAndRetiresItsProcess) {
  EXPECT_THAT(
      Run("--backends=ascend --opt=3 --jobs=1 --stubs=opens,ascend:fail_until_reset=aclnnAbs"),
      ElementsAre("m3"));
  EXPECT_THAT(here_.Results().at("m3__ascend_O3").message, HasSubstr("more than wait_seconds=60"));
  // One ran the cells up to the fault, one confirmed it, and one ran the rest.
  EXPECT_THAT(Opens(), SizeIs(3));
  EXPECT_THAT(Opens(), Each(EndsWith(" 1")));
}

TEST_F(DeviceFaultTest, AnyBackendCanRetireItsProcess) {
  EXPECT_THAT(Run("--backends=fragile --jobs=1"), ElementsAre("m3"));
  EXPECT_EQ(ReadFile(here_ / "assay-out/failures/m3__fragile_O0/device_fault.txt"),
            "core 3 is stuck\n");
  EXPECT_THAT(Run("--backends=fragile:silent=1 --jobs=1"), ElementsAre("m3", "m4"));
}

TEST_F(DeviceFaultTest, WithoutWorkersTheAscendBackendResetsTheDevice) {
  EXPECT_THAT(Run("--backends=ascend --opt=3 --in-process --devices=0 "
                  "--stubs=ascend:fail_until_reset=aclnnAbs"),
              ElementsAre("m3"));
}

}  // namespace
}  // namespace assay
