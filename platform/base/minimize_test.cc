#include "assay/base/minimize.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <latch>
#include <stdexcept>

#include "assay/base/random.h"

namespace assay {
namespace {

TEST(FindFirst, GivesTheLowestIndexEvenIfAHigherOneAnswersFirst) {
  std::latch higher_answered(1);
  const auto holds = [&](size_t index) {
    if (index == 0) higher_answered.wait();
    if (index == 2) higher_answered.count_down();
    return index != 1;
  };
  EXPECT_EQ(FindFirst(3, 2, holds), 0);
  EXPECT_THROW(ParallelFor(9, 3, [](size_t) { throw std::range_error(""); }), std::range_error);
}

TEST(Minimize, KeepsJustTheItemsThatAreNeeded) {
  Rng rng(1);
  for (int round = 0; round < 100; ++round) {
    const IndexList all = Indices(rng.Int(1, 40));
    IndexList needed = {all.at(rng.Int(0, std::ssize(all) - 1))};
    for (const size_t item : all) {
      if (item > needed.back() && rng.Int(0, 5) == 0) needed.push_back(item);
    }
    const auto holds = [&](const IndexList& part) { return std::ranges::includes(part, needed); };
    EXPECT_EQ(Minimize(all, holds, 1 + round % 3), needed);
  }
}

}  // namespace
}  // namespace assay
