#include <gmock/gmock.h>

#include "assay/results/summary/accused.h"
#include "assay/results/summary/top_line.h"

namespace assay {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

std::vector<std::string> Accused(Status status, const std::string& message,
                                 std::vector<std::string> operators = {"Add", "Pad", "Shape"}) {
  return AccusedOperators(
      {.status = status, .message = message, .facts = {.operators = std::move(operators)}});
}

TEST(Accused, IsTheOnlyOperatorOrThatOfTheWrongNode) {
  EXPECT_THAT(Accused(Status::kFail, "", {"Constant", "Pad"}), ElementsAre("Pad"));
  EXPECT_THAT(Accused(Status::kPass, "", {"Pad"}), IsEmpty());
  EXPECT_THAT(Accused(Status::kFail, "output 'Add': wrong"), IsEmpty());
  EXPECT_THAT(AccusedOperators({.status = Status::kXfail,
                                .facts = {.operators = {"Add", "Pad"}},
                                .observed = Status::kFail,
                                .accuracy = {{"a", "Add"}, {"p", "Pad"}},
                                .wrong_value = "p"}),
              ElementsAre("Pad"));
}

TEST(Accused, IsWhatAnErrorCallsAnOperator) {
  EXPECT_THAT(Accused(Status::kUnsupported, "no implementation for Add(14) in 'Pad_3'"),
              ElementsAre("Add"));
  EXPECT_THAT(Accused(Status::kError, "Shape mismatch at /net/Add, Padding and 'Pad 2'"),
              IsEmpty());
  EXPECT_THAT(Accused(Status::kError, "while running Shape node\nAdd"), ElementsAre("Shape"));
  EXPECT_THAT(Accused(Status::kUnsupported, "no op 'Foo'", {"Add", "my::Foo"}),
              ElementsAre("my::Foo"));
}

TEST(TopLine, IsGreenOnlyForAWholeRunWithAVerdict) {
  RunRecord run{.selected = {.cells = 2000}, .complete = true};
  const auto line = [&] {
    const TopLine top = TopLineOf(run, {});
    std::string text = top.tone + ": " + top.stress + top.rest;
    for (const Notice& notice : top.notices) text += " | " + notice.title + " " + notice.text;
    return text;
  };
  run.totals.all.by_status = {{Status::kPass, 1000}, {Status::kUnsupported, 1000}};
  EXPECT_EQ(line(),
            "pass: No failures in the 1,000 judged of 2,000 cells | Not judged: 1,000 cells (1,000 "
            "unsupported).");
  run.totals.all.by_status = {{Status::kPass, 10}};
  run.shard = {1, 4};
  EXPECT_THAT(line(),
              testing::StartsWith("open: No failures in 10 cells of one shard | One shard"));
  run.shard = {};
  run.complete = false;
  EXPECT_THAT(line(), testing::StartsWith("open: Interrupted after 10 cells | This run was "
                                          "interrupted. 1,990 of its 2,000 cells never ran"));
  run.selected = {};
  run.identity["seconds"] = "limited";
  EXPECT_THAT(line(), testing::StartsWith("open: Interrupted after 10 cells"));
}

}  // namespace
}  // namespace assay
