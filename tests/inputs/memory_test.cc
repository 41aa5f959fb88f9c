// Checking a large output takes little memory beyond the tensors themselves.
#include <gmock/gmock.h>
#include <sys/resource.h>

#include "assay/base/str_cat.h"
#include "assay/tests/assay_process.h"

namespace assay {
namespace {

constexpr int64_t kElements = 10'000'000;
constexpr double kTensorKilobytes = 4.0 * kElements / 1024;

// Returns the peak of the largest process so far, in tensors.
double PeakAfterRunning(const std::string& nodes, int64_t elements, const std::string& backend,
                        Status status) {
  const Workspace here;
  const std::string type = StrCat("float[1,", elements, "]");
  here.AddModel("m", StrCat("g (", type, " x) => (", type, " y) { ", nodes, " }"));
  const Finished run =
      here.Run(StrCat("assay run m.onnxtxt --jobs=1 --timeout=0 --backends=", backend,
                      " --plugins=", DataPath("tests/inputs/simple.so")));
  EXPECT_EQ(here.Results().begin()->second.status, status) << run.out;
  rusage usage{};
  getrusage(RUSAGE_CHILDREN, &usage);
  return static_cast<double>(usage.ru_maxrss) / kTensorKilobytes;
}

TEST(Memory, CheckingTakesAFewTimesTheTensor) {
#ifdef __SANITIZE_ADDRESS__
  GTEST_SKIP() << "the sanitizer holds on to freed memory";
#endif
  const double idle = PeakAfterRunning("y = Tanh(x)", 100, "tanh", Status::kPass);
  const double passing = PeakAfterRunning("y = Tanh(x)", kElements, "tanh", Status::kPass) - idle;
  // The input and two outputs must show, or the worker was not measured.
  EXPECT_GT(passing, 3);
  EXPECT_LT(passing, 7);
  EXPECT_LT(PeakAfterRunning("y = Tanh(x)", kElements, "tanh:scale=1.001", Status::kFail) - idle,
            8);
  // The oracle cannot run this one in slices.
  EXPECT_LT(PeakAfterRunning("t = Tanh(x) y = Flatten(t)", kElements, "tanh", Status::kPass) - idle,
            10);
}

}  // namespace
}  // namespace assay
