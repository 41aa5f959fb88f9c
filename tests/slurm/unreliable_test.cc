// `assay submit` on a cluster whose files show late, and whose controller does not always answer.
#include <gmock/gmock.h>

#include <filesystem>

#include "assay/base/str_cat.h"
#include "assay/base/text.h"
#include "assay/tests/assay_process.h"

namespace assay {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::SizeIs;

class UnreliableCluster : public ::testing::Test {
 protected:
  UnreliableCluster() {
    for (int i = 0; i < 6; ++i)
      work_.AddModel(StrCat("cases/c", i), "g (float[4] x) => (float[4] y) { y = Exp(x) }");
    work_.Run(StrCat("mkdir mock && for name in sbatch squeue scancel; do ln -s ",
                     ShellQuote(DataPath("tests/slurm/mock_slurm.sh")), " mock/$name; done"));
  }

  Finished Submit(const std::string& plan, const std::string& flags = "") const {
    WriteFile(work_ / "mock/plan", plan + "\n");
    return work_.Run(StrCat("MOCK=$PWD/mock PATH=$PWD/mock:$PATH assay submit cases --shards=2 ",
                            "--poll=0.01 --backends=faulty --opt=0 --plugins=",
                            ShellQuote(DataPath("tests/cli/faulty.so")), " ", flags));
  }
  int Calls(const std::string& program) const {
    return std::stoi(work_.Run(StrCat("grep -c ^", program, " mock/calls")).out);
  }
  void ExpectAWholeRun(const Finished& end, int submissions) const {
    EXPECT_EQ(end.status.code, 1) << end.out << end.err;
    EXPECT_THAT(work_.Results(), SizeIs(6));
    EXPECT_EQ(work_.Run("ls assay-out/failures/*/model.onnx | wc -l").out, "6\n");
    EXPECT_EQ(Calls("sbatch"), submissions);
    EXPECT_EQ(Calls("scancel"), 0);
    work_.Run("rm -r mock/{calls,names,queue.*} assay-out");
  }

  Workspace work_;
};

TEST_F(UnreliableCluster, AFinishedShardIsNotLostWhicheverOfItsFilesShowsLate) {
  for (const char* late : {"1.status", "1", "1/run.json", "1/results.jsonl", "1/failures"}) {
    WriteFile(work_ / "mock/late", late);
    const Finished end = Submit("", "--submissions=1");
    EXPECT_THAT(end.out, AllOf(HasSubstr("files yet to show"), Not(HasSubstr("lost")))) << late;
    ExpectAWholeRun(end, 1);
  }
}

TEST_F(UnreliableCluster, AJobThatSlurmTookDespiteATimeOutIsFollowed) {
  ExpectAWholeRun(Submit("unanswered"), 1);
  ExpectAWholeRun(Submit("unanswered", "--sbatch='-J mine'"), 1);
  WriteFile(work_ / "mock/outage", "");
  ExpectAWholeRun(Submit("cut unanswered"), 2);
}

TEST_F(UnreliableCluster, AJobThatSlurmDidNotTakeIsSubmittedAgain) {
  ExpectAWholeRun(Submit("timeout", "--submissions=1"), 2);
  ExpectAWholeRun(Submit("cut timeout refuse"), 4);
}

TEST_F(UnreliableCluster, AnUnfinishedSubmissionSurvivesANewOne) {
  ASSERT_EQ(Submit("cut", "--submissions=1").status.code, 2);
  const std::string results = ReadFile(work_ / "assay-out/shards/0/results.jsonl");
  EXPECT_THAT(Submit("", "--seed=2").out, HasSubstr("--resume --out=assay-out/earlier/1\n"));
  EXPECT_EQ(Submit("", "--resume --out=assay-out/earlier/1").status.code, 1);
  EXPECT_EQ(ReadFile(work_ / "assay-out/earlier/1/shards/0/results.jsonl"), results);
  EXPECT_THAT(work_.Results("assay-out/earlier/1"), SizeIs(6));
}

TEST_F(UnreliableCluster, OfAFinishedSubmissionOnlyTheUsersFilesAreKept) {
  Submit("");
  Submit("");
  EXPECT_FALSE(std::filesystem::exists(work_ / "assay-out/earlier"));
  work_.Run(
      "cd assay-out/shards; echo my words | tee -a 0.log job.sh 0/notes "
      "$(ls -d 1/failures/* | head -1)/notes");
  Submit("");
  EXPECT_EQ(work_.Run("grep -rl 'my words' assay-out | wc -l").out, "4\n");
}

}  // namespace
}  // namespace assay
