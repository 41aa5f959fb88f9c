// The `command` backend and its Python adapter, through the assay program.
#include <gmock/gmock.h>

#include <csignal>
#include <filesystem>

#include "assay/base/str_cat.h"
#include "assay/base/text.h"
#include "assay/tests/assay_process.h"

namespace assay {
namespace {

using ::testing::_;
using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::Pair;
using ::testing::SizeIs;
using ::testing::StartsWith;

constexpr char kEvaluator[] = " --backends=command:python=onnx.reference.ReferenceEvaluator ";

class Command : public ::testing::Test {
 protected:
  Command() {
    for (const char* file : {"tests/command/unruly.py", "examples/command/numpy_backend.py",
                             "examples/command/relu", "../assay_deps/python"})
      here_.Run("ln -s " + ShellQuote(DataPath(file)));
  }

  Finished Run(const std::string& line) const { return here_.Run(WithPython(line)); }

  // unruly.py does what the graph's name says.
  void AddCases(const std::vector<std::string>& names) const {
    for (const std::string& name : names)
      here_.AddModel("cases/" + name, name + " (float[40] x) => (float[40] y) { y = Neg(x) }");
  }
  std::vector<std::string> Words(const std::string& file) const {
    return Split(OneLine(ReadFile(here_ / file)), ' ');
  }
  void ExpectHungProcessesToEnd() const {
    const std::vector<std::string> pids = Words("pids");
    ASSERT_THAT(pids, SizeIs(2));
    for (const std::string& pid : pids) EXPECT_TRUE(Eventually([&] { return HasEnded(pid); }));
  }

  Workspace here_;
};

TEST_F(Command, EveryKindOfValueReachesPythonAndComesBack) {
  here_.AddModel("cases/scalar", "g (int64 x) => (int64 y) { y = Neg(x) }");
  here_.AddModel("cases/weights", StrCat("g (float[2000] x) => (float[2000] y) <float[2000] w = {",
                                         StrJoin(std::vector<int>(2000, 3), ","),
                                         "}> { v = Neg(w) y = Add(x, v) }"));
  // The pass makes a graph of it, whose weights then travel apart.
  const Finished end = Run(
      StrCat("assay run cases onnx:node --jobs=1 --passes=fold-constants", kEvaluator,
             "--filter='scalar*:weights*:test_identity*:test_string_concat*:test_sequence_insert*:"
             "test_optional_has*:test_cast_FLOAT*:test_cast_*_to_FLOAT__*:test_and2d*:test_slice_"
             "start_out*'"));
  EXPECT_EQ(end.status.code, 0) << end.out << end.err;
  EXPECT_GT(here_.Statuses().size(), 60);
  EXPECT_THAT(here_.Statuses(), Each(Pair(_, "pass")));
}

TEST_F(Command, EachMisbehaviourCostsOneCell) {
  AddCases({"a", "excused", "incompatible", "lacking", "nested", "noisy", "raises", "segfault",
            "views"});
  EXPECT_EQ(Run("assay run cases --jobs=1 --backends=command:python=unruly").status.code, 1);
  const auto results = here_.Results();
  const auto outcome = [&](const std::string& name) {
    const Result& result = results.at(name + "__command_O0");
    return StrCat(result.status, ": ", CauseOf(result));
  };
  EXPECT_EQ(outcome("a"), "pass: ");
  EXPECT_EQ(outcome("views"), "pass: ");
  EXPECT_THAT(outcome("nested"), StartsWith("error: TypeError: an output is a list of lists"));
  EXPECT_EQ(outcome("excused"), "unsupported: BackendIsNotSupposedToImplementIt: not my job");
  EXPECT_THAT(outcome("incompatible"),
              AllOf(StartsWith("unsupported"), HasSubstr("is_compatible")));
  EXPECT_EQ(outcome("lacking"), "unsupported: NotImplementedError: no such kernel");
  EXPECT_THAT(outcome("raises"),
              AllOf(StartsWith("error: ValueError: no luck\nTraceback"),
                    ContainsRegex("unruly.py\", line [0-9]+, in run"), HasSubstr("at all"),
                    Not(HasSubstr("assay_backend_command"))));
  EXPECT_THAT(outcome("segfault"), AllOf(StartsWith("crash: unruly died of SIGSEGV while running"),
                                         HasSubstr("about to fall"), HasSubstr("in string_at")));
  EXPECT_THAT(outcome("noisy"), StartsWith("fail"));
  EXPECT_THAT(ReadFile(here_ / "assay-out/failures/noisy__command_O0/log.txt"),
              AllOf(HasSubstr("[command] ok 0:\n"), HasSubstr(" from C\n")));
  EXPECT_EQ(results.at("a__command_O0").device, "toy");
  EXPECT_TRUE(results.at("a__command_O0").simulated);
  EXPECT_THAT(ReadFile(here_ / "assay-out/run.json"), HasSubstr("\"unruly 7.1 (build "));
  // It stays up between cells. Only a failure starts another, to be confirmed there.
  const size_t starts = Words("starts").size();
  Run("assay run cases --jobs=1 --backends=command:python=unruly --filter='a_*:ex*:lack*:views*'");
  EXPECT_EQ(here_.Statuses().size(), 4);
  EXPECT_EQ(Words("starts").size(), starts + 1);
}

TEST_F(Command, ADeathAfterTheRunIsACrashAndSlipsAreNamed) {
  AddCases({"abstract", "misnamed", "teardown"});
  Run("assay run cases --jobs=1 --backends=command:python=unruly");
  const auto results = here_.Results();
  EXPECT_THAT(results.at("abstract__command_O0").message, ContainsRegex("unruly.py:[0-9]+"));
  EXPECT_THAT(results.at("misnamed__command_O0").message,
              HasSubstr("no output 'y'; it has ['out']"));
  EXPECT_EQ(results.at("teardown__command_O0").status, Status::kCrash);
  EXPECT_THAT(results.at("teardown__command_O0").message,
              AllOf(HasSubstr("while releasing the model"), HasSubstr("unruly died of SIGABRT")));
}

TEST_F(Command, AHangIsATimeoutButASlowStartIsNot) {
  AddCases({"hangs", "segfault"});
  here_.AddModel("cases/z", "z (float x) => (float y) { y = Neg(x) }");
  Run("START_SECONDS=2.1 assay run cases --jobs=1 --timeout=2 --backends=command:python=unruly.py");
  EXPECT_THAT(here_.Statuses(),
              ElementsAre(Pair("hangs__command_O0", "timeout"),
                          Pair("segfault__command_O0", "crash"), Pair("z__command_O0", "pass")));
  EXPECT_THAT(ReadFile(here_ / "assay-out/failures/hangs__command_O0/log.txt"), HasSubstr("stuck"));
  ExpectHungProcessesToEnd();
}

TEST_F(Command, NothingOutlivesAnInterruptOrAKill) {
  AddCases({"hangs"});
  for (const int signal : {SIGINT, SIGKILL}) {
    std::filesystem::remove(here_ / "pids");
    const auto assay =
        here_.Start(WithPython("exec assay run cases --backends=command:python=unruly"));
    ASSERT_TRUE(Eventually([&] { return std::filesystem::exists(here_ / "pids"); }));
    assay->Signal(signal);
    EXPECT_EQ(assay->Wait().signal, signal);
    ExpectHungProcessesToEnd();
  }
}

TEST_F(Command, NothingOutlivesAWorkerThatIsKilled) {
  AddCases({"hangs"});
  Run("assay run cases --backends=command:python=unruly &\n"
      "until [[ -e pids || -z $(jobs -r) ]]; do sleep 0.05; done\n"
      "read -r python _ <pids && read -r _ _ _ worker _ </proc/$python/stat && kill -9 $worker\n"
      "wait");
  EXPECT_THAT(here_.Statuses(), ElementsAre(Pair(_, "crash")));
  ExpectHungProcessesToEnd();
}

TEST_F(Command, ArgumentsReachPrepareAndTheDeclaredArithmeticCounts) {
  AddCases({"a"});
  Run("assay run cases --jobs=1 --backends=command:python=unruly "
      "--axes='option.args=halves=1,halves=1 precision=float16'");
  EXPECT_THAT(here_.Statuses(),
              ElementsAre(Pair("a__command_O0_halves=1", "fail"),
                          Pair("a__command_O0_halves=1 precision=float16", "pass")));
}

TEST_F(Command, TwoCompilersKeepTheirOwnLevelsAndTheirFailuresRunAgain) {
  here_.AddModel("bug", "g (float[4] x) => (float[4] y) { a = Abs(x) y = Neg(a) }");
  Run("ln -s numpy_backend.py \"it's \\$mine.py\"");
  for (const char* choice :
       {R"("--backends=command:python=it's \$mine.py,command:python=unruly")",
        R"(--backends=command "--axes=option.python=it's \$mine.py,unruly")"}) {
    const Finished end = Run(StrCat("assay run bug.onnxtxt --jobs=1 ", choice));
    const std::string failing = "bug__command_O1_it's $mine.py";
    ASSERT_THAT(here_.Statuses(),
                ElementsAre(Pair("bug__command_O0_it's $mine.py", "pass"),
                            Pair("bug__command_O0_unruly", "pass"), Pair(failing, "fail")))
        << end.err;
    EXPECT_THAT(end.out, ContainsRegex("\ncommand unruly \\(simulated\\) +O0 +1 +0 "));
    Run(here_.Results().at(failing).rerun + " --out=again");
    EXPECT_THAT(here_.Statuses("again"), ElementsAre(Pair(failing, "fail")));
  }
}

TEST_F(Command, TriageBlamesThePassAndReduces) {
  here_.AddModel("bug", R"(g (float[4,3] x, float[3] w) => (float[4,3] y) {
      a = Mul(x, w)  b = Add(a, x)  c = Abs(b)  d = Neg(c)  e = Identity(d)  y = Add(e, w) })");
  // With another compiler first, whose levels are not its own.
  const Finished end =
      Run("assay triage bug.onnxtxt --backends=command:run=./relu,command:python=numpy_backend.py");
  EXPECT_THAT(end.out,
              AllOf(ContainsRegex("fails at: +O1\n"), ContainsRegex("blame: +merge-negations\n"),
                    HasSubstr("from 6 to 2 nodes: Abs, Neg")))
      << end.err;
  EXPECT_THAT(ReadFile(here_ / "assay-out/reduced_test.cc"),
              HasSubstr(R"(["python"] = "numpy_backend.py")"));
}

TEST_F(Command, FuzzingFindsThePlantedBugAndNothingElse) {
  const Finished end =
      Run("assay fuzz --jobs=1 --cases=40 --ops=Abs,Add,Mul,Neg --dtypes=float32,int32 "
          "--backends=command:python=numpy_backend");
  EXPECT_THAT(end.out, AllOf(HasSubstr("1 finding in 40 graphs"),
                             HasSubstr("findings/numpy_backend-fail-merge-negations-")))
      << end.err;
}

TEST_F(Command, AProgramInCNeedsNoPython) {
  const Finished end = here_.Run(
      "assay run onnx:node --jobs=1 --backends=command:run=./relu "
      "--filter='test_relu__*:test_identity*:test_abs__*'");
  EXPECT_EQ(end.status.code, 0) << end.err;
  EXPECT_THAT(here_.Statuses(), ElementsAre(Pair("test_abs__command_O0", "unsupported"),
                                            Pair("test_identity__command_O0", "pass"),
                                            Pair("test_identity_opt__command_O0", "pass"),
                                            Pair("test_identity_sequence__command_O0", "pass"),
                                            Pair("test_relu__command_O0", "pass")));
}

TEST_F(Command, AMistakeIsRefusedBeforeAnyCell) {
  AddCases({"a"});
  const std::pair<const char*, const char*> mistakes[] = {
      {"", "name a compiler, as command:python=MODULE or command:run=PROGRAM"},
      {":run=./absent", "cannot start ./absent: No such file"},
      {":run=echo hello", "echo exited with status 0 while starting last output: hello"},
      {":python=absent.backend", "No module named 'absent'"},
      {":python=json", "json has no prepare()"},
      {":python=json:interpreter=./python -S -E", "No module named 'numpy'; choose"}};
  for (const auto& [options, message] : mistakes) {
    const Finished end =
        Run("assay run cases " + ShellQuote(StrCat("--backends=command", options)));
    EXPECT_EQ(end.status.code, 2) << options;
    EXPECT_THAT(end.err, AllOf(HasSubstr(message), Not(HasSubstr("Traceback"))));
  }
}

TEST_F(Command, TheDoctorStartsACompiler) {
  EXPECT_THAT(Run("assay doctor command:python=./unruly.py").out,
              AllOf(HasSubstr("command: ready"), HasSubstr("device: toy")));
  const Finished absent = Run("assay doctor command:python=absent");
  EXPECT_EQ(absent.status.code, 1);
  EXPECT_THAT(absent.out, AllOf(HasSubstr("cannot be used"), HasSubstr("No module named")));
}

TEST_F(Command, IsListedWithoutOptions) {
  const Finished doctor = Run("assay doctor command");
  EXPECT_EQ(doctor.status.code, 0);
  EXPECT_THAT(doctor.out, AllOf(HasSubstr("needs options"), HasSubstr("command:python=MODULE")));
  EXPECT_THAT(Run("assay plugins").out,
              AllOf(HasSubstr(":python="), Not(HasSubstr("cannot be used"))));
}

}  // namespace
}  // namespace assay
