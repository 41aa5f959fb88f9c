// No cell inherits an answer, and a fault is charged to the backend and the cell that have it.
#include <gmock/gmock.h>

#include <filesystem>

#include "assay/base/str_cat.h"
#include "assay/tests/assay_process.h"

namespace assay {
namespace {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::Pair;

class BlameTest : public ::testing::Test {
 protected:
  // The cases have files of one size, so they run in the order of their names.
  void AddCase(const std::string& name, const std::string& fault, int size = 13) {
    std::string graph = StrCat(fault, " (float[", size, "] x) => (float[", size, "] y)");
    graph.resize(100, ' ');
    here_.AddModel("cases/" + name, graph + "{ y = Neg(x) }");
  }

  Finished Run(const std::string& flags) {
    return here_.Run(StrCat("assay run cases --backends=careless --jobs=1 --plugins=",
                            DataPath("tests/isolation/careless.so"), " ", flags));
  }

  std::vector<std::string> CellsThat(const std::string& status) const {
    std::vector<std::string> cells;
    for (const auto& [cell, own] : here_.Statuses()) {
      if (own == status) cells.push_back(cell);
    }
    return cells;
  }

  void ExpectRerunRepeats(const std::string& cell, size_t cells) {
    const Result first = here_.Results().at(cell);
    EXPECT_EQ(here_.Run(first.rerun).status.code, 1) << first.rerun;
    const std::map<std::string, Result> again = here_.Results("assay-out/rerun");
    EXPECT_EQ(again.size(), cells);
    EXPECT_EQ(again.at(cell).status, first.status);
  }

  Workspace here_;
};

TEST_F(BlameTest, ALevelThatLeavesItsOutputUnwrittenFails) {
  for (const char* fault : {"unwritten", "tail", "pool"}) {
    for (const int size : {5, 13, 301, 20'001, 270'001}) AddCase(StrCat("n", size), fault, size);
    Run("");
    for (const auto& [cell, status] : here_.Statuses())
      EXPECT_EQ(status, cell.ends_with("O0") ? "pass" : "fail") << cell << " with " << fault;
    EXPECT_EQ(here_.Statuses().size(), 10);
  }
}

TEST_F(BlameTest, ACaseDoesNotInheritTheAnswerOfAnotherThroughTheHeap) {
  for (const int size : {301, 270'001}) {
    std::filesystem::remove_all(here_ / "cases");
    AddCase("first", "lazy", size);
    Run("--opt=0 --out=seed");
    // Both cases then have the same stored input.
    for (const auto& [name, fault] : {std::pair("a", "sound"), std::pair("b", "lazy")}) {
      AddCase(StrCat(name, "/model"), fault, size);
      std::filesystem::create_directory(here_ / StrCat("cases/", name, "/test_data_set_0"));
      std::filesystem::copy(here_ / "seed/failures/first__careless_O0/test_data_set_0/input_0.pb",
                            here_ / StrCat("cases/", name, "/test_data_set_0"));
    }
    for (const char* flags : {"", "--in-process"}) {
      Run(StrCat("--opt=0 --in-order --filter='a_*:b_*' ", flags));
      EXPECT_THAT(here_.Statuses(),
                  ElementsAre(Pair("a__careless_O0", "pass"), Pair("b__careless_O0", "fail")));
    }
  }
}

TEST_F(BlameTest, OneBackendDoesNotDamageAnothersCellsOrTheOracle) {
  for (int i = 0; i < 6; ++i) AddCase(StrCat("c", i), "die_later", 300'000);
  Run("--backends=careless,llvm_cpu,reference --opt=0");
  ASSERT_TRUE(std::filesystem::exists(here_ / "died_later"));
  ASSERT_EQ(here_.Statuses().size(), 18);
  for (const auto& [cell, status] : here_.Statuses()) {
    EXPECT_NE(status, "inconclusive") << cell;
    if (cell.find("careless") == std::string::npos) {
      EXPECT_EQ(status, "pass") << cell;
    }
  }
}

TEST_F(BlameTest, TheEarlierCellThatDidTheDamageIsNamed) {
  for (const auto& [fault, status] :
       {std::pair("die_if_damaged", "crash"), std::pair("wrong_if_damaged", "fail")}) {
    for (int i = 10; i < 40; ++i) AddCase(StrCat("c", i), i == 17 ? "damage" : "sound");
    AddCase("c35", fault);
    EXPECT_EQ(Run("--opt=0").status.code, 1);
    EXPECT_THAT(CellsThat(status), ElementsAre("c35__careless_O0"));
    EXPECT_EQ(CellsThat("pass").size(), 29);
    EXPECT_THAT(here_.Results().at("c35__careless_O0").message,
                AllOf(HasSubstr(", but only after other cells in the same process\n"),
                      HasSubstr(" by c17__careless_O0\n")));
    ExpectRerunRepeats("c35__careless_O0", 2);
  }
}

TEST_F(BlameTest, DamageThatTakesTwoCellsNamesBoth) {
  for (int i = 10; i < 30; ++i) AddCase(StrCat("c", i), i == 11 || i == 22 ? "damage" : "sound");
  AddCase("c28", "die_if_damaged_twice");
  Run("--opt=0");
  EXPECT_THAT(here_.Results().at("c28__careless_O0").message,
              HasSubstr(" by c11__careless_O0, c22__careless_O0\n"));
  ExpectRerunRepeats("c28__careless_O0", 3);
}

TEST_F(BlameTest, TheRerunCommandKeepsTheOrderAndTheAxes) {
  AddCase("a", "die_if_damaged");
  AddCase("z", "damage");
  Run("--opt=0 --axes=seed=1,2 --in-order --filter=z__careless_O0_2:a__careless_O0_1");
  EXPECT_THAT(CellsThat("crash"), ElementsAre("a__careless_O0_1"));
  ExpectRerunRepeats("a__careless_O0_1", 2);
}

TEST_F(BlameTest, ACellThatFailsAndAlsoDamagesTheProcessSpoilsOneOtherAtMost) {
  for (int i = 10; i < 20; ++i) AddCase(StrCat("c", i), i == 12 ? "lose_device" : "sound");
  Run("--opt=0");
  EXPECT_THAT(CellsThat("error"), ElementsAre("c12__careless_O0", "c13__careless_O0"));
  EXPECT_THAT(here_.Results().at("c12__careless_O0").message, Not(HasSubstr("only after")));
  EXPECT_THAT(here_.Results().at("c13__careless_O0").message, HasSubstr(" by c12__careless_O0\n"));
}

TEST_F(BlameTest, ACellThatFailsIsNamedAsTheCauseOfALaterFailure) {
  for (const char* victim : {"die_if_damaged", "wrong_if_damaged"}) {
    for (int i = 10; i < 16; ++i) AddCase(StrCat("c", i), i == 11 ? "damage_and_fail" : "sound");
    AddCase("c14", victim);
    Run("--opt=0");
    EXPECT_THAT(here_.Results().at("c14__careless_O0").after, ElementsAre("c11__careless_O0"));
  }
}

TEST_F(BlameTest, RunningTheDamagedCellAgainByItselfDoesNotTurnTheRunGreen) {
  AddCase("a", "damage");
  AddCase("b", "die_if_damaged");
  for (const char* flags : {"--retries=2 --allow-flaky", "--rerun-failed"}) {
    EXPECT_EQ(Run(StrCat("--opt=0 ", flags)).status.code, 1) << flags;
    EXPECT_THAT(CellsThat("crash"), ElementsAre("b__careless_O0"));
  }
}

TEST_F(BlameTest, FuzzingNamesTheGraphThatDidTheDamage) {
  here_.Run(
      StrCat("assay fuzz --backends=careless --opt=0 --nodes=1 --ops=Relu,Neg --cases=12 "
             "--dtypes=float32 --jobs=1 --plugins=",
             DataPath("tests/isolation/careless.so")));
  const std::vector<std::string> crashes = CellsThat("crash");
  ASSERT_FALSE(crashes.empty());
  const std::vector<std::string> after = here_.Results().at(crashes[0]).after;
  ASSERT_EQ(after.size(), 1);
  EXPECT_THAT(here_.Results().at(after[0]).facts.operators, ElementsAre("Relu"));
  ExpectRerunRepeats(crashes[0], 2);
}

TEST_F(BlameTest, APluginThatIsRebuiltDuringTheRunStopsIt) {
  for (const char* name : {"a", "c"}) AddCase(name, "sound");
  AddCase("b", "rebuild");
  std::filesystem::copy(DataPath("tests/isolation/careless.so"), here_ / "mine.so");
  const Finished run =
      here_.Run("assay run cases --backends=careless --jobs=1 --opt=0 --plugins=mine.so");
  EXPECT_EQ(run.status.code, 2);
  EXPECT_THAT(run.err, HasSubstr("mine.so has changed during the run"));
  EXPECT_THAT(CellsThat("pass"), Not(::testing::Contains("c__careless_O0")));
}

TEST_F(BlameTest, AFailureThatComesAndGoesStaysAFailureAndAccusesNoOtherCell) {
  AddCase("a", "sound");
  AddCase("b", "die_once");
  EXPECT_EQ(Run("--opt=0").status.code, 1);
  EXPECT_THAT(here_.Results().at("b__careless_O0").message,
              AllOf(HasSubstr("died of SIGSEGV"), HasSubstr("does not fail each time"),
                    Not(HasSubstr("only after"))));
}

TEST_F(BlameTest, ACheckersFaultsAreNotTheBackends) {
  AddCase("a", "sound");
  for (const auto& [how, message] :
       {std::pair("crash", "died of SIGABRT while checking"),
        std::pair("hang --timeout=3", "stopped after 3 s while checking"),
        std::pair("memory --memory-limit=400", "more than 400 MB of memory while checking"),
        std::pair("throw", "checker bad: it gives up")}) {
    EXPECT_NE(Run(StrCat("--opt=0 --checkers=bad:how=", how)).status.code, 0);
    const Result result = here_.Results().at("a__careless_O0");
    EXPECT_EQ(result.status, Status::kInconclusive) << how;
    EXPECT_THAT(result.message, HasSubstr(message));
  }
}

TEST_F(BlameTest, AFailureStandsIfItsWorkerDiesWhileSavingIt) {
  AddCase("a", "sound", 100'000);
  EXPECT_EQ(Run("--checkers=bad:how=die_saving").status.code, 1);
  EXPECT_EQ(CellsThat("fail").size(), 2);
  EXPECT_THAT(here_.Results().at("a__careless_O0").message,
              ::testing::StartsWith("it is wrong\nnot saved: the worker died of"));
}

TEST_F(BlameTest, AnErrorOnFakedInputsThatNoOracleHasTakenIsNoVerdict) {
  AddCase("known", "damage_and_fail");
  here_.AddModel("cases/custom", "damage_and_fail (float[4] x) => (float[4] y) { y = my.Op(x) }");
  EXPECT_EQ(Run("--opt=0").status.code, 1);
  EXPECT_THAT(here_.Statuses(), ElementsAre(Pair("custom__careless_O0", "inconclusive"),
                                            Pair("known__careless_O0", "error")));
}

TEST_F(BlameTest, ManySetsOfOptionsDoNotCostAProcessForEachCell) {
  for (int i = 0; i < 5; ++i) AddCase(StrCat("c", i), "sound");
  EXPECT_EQ(Run("--axes=option.n=1..20:seed=1,2").status.code, 0);
  EXPECT_EQ(CellsThat("pass").size(), 400);
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(here_ / "processes"), {}), 40);
}

}  // namespace
}  // namespace assay
