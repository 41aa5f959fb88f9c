// Fuzzing catches each subtle fault, and raises no alarm without one.
#include "assay/tests/faults/faults.h"

#include <gmock/gmock.h>

#include <set>

#include "assay/base/text.h"
#include "assay/tests/assay_process.h"

namespace assay::faults {
namespace {

// How many cells have each status. The fuzzer's own triage is cut short, to save time.
std::map<Status, int> Fuzz(const std::string& fault, const std::string& flags) {
  const Workspace here;
  const Finished run =
      here.Run(StrCat("assay fuzz --seed=1 --jobs=1 --triage_seconds=0.001 --plugins=",
                      ShellQuote(DataPath("tests/faults/subtle.so")),
                      " --backends=subtle:fault=", fault, " ", flags));
  EXPECT_LT(run.status.code, 2) << run.err;
  std::map<Status, int> counts;
  for (const auto& [cell, result] : here.Results()) ++counts[result.status];
  return counts;
}

class SubtleFault : public ::testing::TestWithParam<size_t> {};

TEST_P(SubtleFault, IsCaughtByASweepOfItsOperator) {
  const Fault& fault = AllFaults()[GetParam()];
  const std::string sweep = StrCat("--nodes=1 --ops=", fault.op, " --dtypes=", fault.dtype,
                                   fault.op == std::string("Cast") ? ",float16,int32" : "");
  // Each failure takes time, and one is enough.
  for (int first = 0, count = 2; first < 1000; first += count, count *= 2) {
    std::map<Status, int> counts =
        Fuzz(fault.name, StrCat(sweep, " --first=", first, " --cases=", count));
    ASSERT_EQ(counts[Status::kError] + counts[Status::kCrash], 0);
    if (counts[Status::kFail] > 0) return;
  }
  FAIL() << "no graph shows it";
}

INSTANTIATE_TEST_SUITE_P(All, SubtleFault, ::testing::Range(size_t{0}, AllFaults().size()),
                         [](const auto& index) { return AllFaults()[index.param].name; });

TEST(NoFault, RaisesNoAlarm) {
  std::set<std::string> ops;
  for (const Fault& fault : AllFaults()) ops.insert(fault.op);
  for (const std::string& graphs :
       {"--nodes=1 --ops=" + StrJoin(ops, ","), std::string("--nodes=10")}) {
    std::map<Status, int> counts = Fuzz("none", graphs + " --cases=300");
    EXPECT_GE(counts[Status::kPass], 294) << graphs;
    EXPECT_EQ(counts[Status::kPass] + counts[Status::kInconclusive], 300) << graphs;
  }
}

}  // namespace
}  // namespace assay::faults
