// `assay doctor PLUGIN`.
#include <gmock/gmock.h>

#include "assay/base/str_cat.h"
#include "assay/base/text.h"
#include "assay/tests/assay_process.h"

namespace assay {
namespace {

using ::testing::AllOf;
using ::testing::EndsWith;
using ::testing::HasSubstr;

struct Fault {
  const char* name;
  // The first that fails.
  const char* check;
  const char* message;
};

constexpr Fault kFaults[] = {
    {"backend:crashes on loading", "loading", "it died of SIGABRT"},
    {"backend:new table", "loading", "returned another table"},
    {"backend:short table", "tables", "struct_size of the table of component 0 is 32, not"},
    {"backend:no run", "tables", "its table lacks compile, run or destroy"},
    {"backend:option twice", "tables", "lists the option 'a' twice"},
    {"backend:taken name", "names", "there is already a backend 'reference'"},
    {"backend:moody", "description", "otherwise the second time"},
    {"backend:unknown feature", "description", "feature bits 1048576"},
    {"backend:bad arithmetic", "description", "sloppy"},
    {"backend:nameless device", "description", "no name"},
    {"backend:exits", "valid input", "compile, given a model of Relu: it exited with status 0"},
    {"backend:fails", "valid input", "it failed on a model of Relu: bad luck"},
    {"backend:fails quietly", "valid input", "ASSAY_OK after it had failed"},
    {"backend:false level", "valid input", "it lists level 0, but refused"},
    {"backend:no output", "valid input", "0 values instead of 1"},
    {"backend:bad tensor", "valid input", "returned a bad result"},
    {"backend:takes garbage", "invalid input", "compiled and ran bytes that are no model"},
    {"backend:ignores inputs", "invalid input", "the wrong number of inputs"},
    {"backend:stays broken", "invalid input", "refused the right ones"},
    {"backend:any type", "unsupported input", "float32[2,3] for 'y', which is float32[0,3]"},
    {"backend:wrong status", "unsupported input", "status 1, and not ASSAY_UNSUPPORTED"},
    {"backend:vague", "unsupported input", "does not name the operator"},
    {"backend:crashes on unknown", "unsupported input", "unknown operator: it died of SIGABRT"},
    {"backend:throws", "unsupported input", "let an exception out"},
    {"backend:silent", "unsupported input", "did not say why"},
    {"backend:odd status", "unsupported input", "-1, which is no AssayStatus"},
    {"backend:writes input", "ownership", "it wrote to input 0 of run"},
    {"backend:keeps input", "ownership", "used input 0 of run after it was released"},
    {"backend:keeps bytes", "ownership", "used the bytes that compile was given"},
    {"backend:keeps host", "ownership", "used the host that compile was given"},
    {"backend:leaks", "ownership", "never called its deleter"},
    {"backend:deletes twice", "ownership", "deleter of input 0 of run twice"},
    {"backend:deletes untaken", "ownership", "did not set its slot to null"},
    {"backend:reuses output", "ownership", "a tensor that it returned changed later"},
    {"backend:takes lent", "lent tensors", "only lent"},
    {"backend:drifts", "repeated use", "depends on the calls that came before"},
    {"backend:one program", "repeated use", "once it has compiled"},
    {"backend:one buffer", "threads", "otherwise on several threads"},
    {"backend:one thread", "threads", "otherwise on several threads"},
    {"backend:open range", "use of the host", "do not pair up"},
    {"backend:no snapshot", "use of the host", "gave no snapshot"},
    {"backend:no exposure", "use of the host", "exposed no value"},
    {"backend:no host kernel", "use of the host", "did not call the host's kernel"},
    {"faker:wrong type", "valid input", "int32[2,3] for 'x'"},
    {"faker:own randomness", "determinism", "other results in another process"},
    {"stub:no host", "valid input", "it made no host"},
    {"stub:unsized host", "valid input", "struct_size of its host is 0"},
    {"stub:path", "valid input", "no plain file name"},
    {"checker:no verdict", "valid input", "it gave no verdict"},
    {"checker:trusts outputs", "invalid input", "SIGABRT"},
    {"pass:garbage", "valid input", "a model that is not valid"},
    {"operator:no model", "valid input", "it returned no model"},
    {"operator:trusts node", "unsupported input", "given a node without inputs: it died"},
};

std::vector<std::string> Failures(const Finished& doctor) {
  std::vector<std::string> failures = Split(doctor.out, '\n');
  std::erase_if(failures, [](const std::string& line) { return !line.starts_with("  FAIL  "); });
  return failures;
}

class PluginDoctorTest : public ::testing::Test {
 protected:
  Finished RunDoctor(const std::string& fault, const std::string& flags = "") {
    return here_.Run(StrCat("BROKEN_RULE='", fault, "' assay doctor ",
                            DataPath("tests/abi/rule_breaker.so"), " ", flags));
  }

  static void ExpectSound(const Finished& doctor) {
    EXPECT_THAT(doctor.out,
                AllOf(HasSubstr("pass  threads"), EndsWith(" 0 failed, 0 inconclusive\n")));
    EXPECT_EQ(doctor.status.code, 0);
  }

  Workspace here_;
};

TEST_F(PluginDoctorTest, EachBrokenRuleFailsItsCheck) {
  for (const Fault& fault : kFaults) {
    SCOPED_TRACE(fault.name);
    const Finished doctor = RunDoctor(fault.name);
    const std::vector<std::string> failures = Failures(doctor);
    EXPECT_EQ(doctor.status.code, 1);
    EXPECT_THAT(failures.empty() ? doctor.out : failures[0],
                HasSubstr(StrCat("FAIL  ", fault.check, ": ")));
    // Later checks may meet the same fault, but no other.
    EXPECT_THAT(failures, ::testing::Each(HasSubstr(fault.message)));
  }
}

TEST_F(PluginDoctorTest, WithoutAFaultEachKindPasses) {
  for (const char* kind : {"backend:", "faker:", "stub:", "checker:", "pass:", "operator:"})
    ExpectSound(RunDoctor(kind));
}

TEST_F(PluginDoctorTest, RunsTheBlocksOfAKernel) {
  here_.AddModel("three", "g (float[1,2,1,3] x) => (float[1,2,1,3] y) { y = Softsign(x) }");
  here_.AddModel("four", "g (float[1,2,1,4] x) => (float[1,2,1,4] y) { y = Softsign(x) }");
  const std::string doctor = "assay doctor " + DataPath("tests/abi/block_kernel.so");
  ExpectSound(here_.Run(doctor + " --sample=three.onnxtxt"));
  const Finished dropped_tail = here_.Run(doctor + " --sample=four.onnxtxt");
  EXPECT_THAT(dropped_tail.out, HasSubstr("no block wrote 2 elements of output 0"));
  EXPECT_EQ(dropped_tail.status.code, 2);
}

TEST_F(PluginDoctorTest, SurvivesAHang) {
  const Finished doctor = RunDoctor("backend:hangs", "--timeout=1");
  EXPECT_THAT(doctor.out, HasSubstr("did not finish within 1 s"));
  EXPECT_EQ(doctor.status.code, 1);
}

TEST_F(PluginDoctorTest, FindsStrayExports) {
  EXPECT_THAT(Failures(here_.Run("assay doctor " + DataPath("tests/abi/rule_breaker_exports.so"))),
              ::testing::ElementsAre(HasSubstr("exports: it also exports StrayFunction")));
}

TEST_F(PluginDoctorTest, WhatItCouldNotTryIsNoPass) {
  const Finished doctor = RunDoctor("backend:picky");
  EXPECT_EQ(doctor.status.code, 2);
  EXPECT_THAT(doctor.out,
              AllOf(HasSubstr("inconclusive  valid input: it took none of the models"),
                    ::testing::Not(HasSubstr("ownership")), EndsWith("1 inconclusive\n")));
}

TEST_F(PluginDoctorTest, TakesASampleAndOptions) {
  here_.AddModel("neg", "g (float[2] x) => (float[2] y) { y = Neg(x) }");
  here_.AddModel("same", "g (int8[2] x) => (int8[2] y) { t = Neg(x)  y = my.Same<a = 1>(t) }");
  EXPECT_THAT(RunDoctor("backend:", "--sample=neg.onnxtxt").out,
              HasSubstr("the case neg: not Relu"));
  ExpectSound(RunDoctor("operator:", "--sample=same.onnxtxt --options=a=1"));
  EXPECT_THAT(RunDoctor("backend:", "--options=aa=1").out, HasSubstr("unknown option 'aa'"));
  for (const char* flag : {"--sample=absent", "--options=a", "--timeout=-1", "absent.so"})
    EXPECT_EQ(RunDoctor("backend:", flag).status.code, 2) << flag;
}

TEST_F(PluginDoctorTest, TellsAFolderFromABackend) {
  here_.Run("mkdir mine reference && cp " + DataPath("tests/abi/rule_breaker.so") + " mine");
  ExpectSound(here_.Run("assay doctor mine"));
  EXPECT_THAT(here_.Run("assay doctor reference").out, HasSubstr("reference: ready"));
  EXPECT_THAT(here_.Run("assay doctor reference --options=a=1").err, HasSubstr("is for a PLUGIN"));
}

TEST_F(PluginDoctorTest, InARunTooAFailureCountsWhateverTheStatus) {
  here_.AddModel("relu", "g (float[2, 3] x) => (float[2, 3] y) { y = Relu(x) }");
  const Finished run = here_.Run(
      "BROKEN_RULE='backend:fails quietly' assay run relu.onnxtxt --backends=rule_breaker --opt=0 "
      "--plugins=" +
      DataPath("tests/abi/rule_breaker.so"));
  EXPECT_THAT(run.out, HasSubstr("ASSAY_OK after it had failed with: bad luck"));
}

TEST_F(PluginDoctorTest, TheBuiltInPluginsPass) {
  const Finished doctor = here_.Run("assay doctor " + DataPath("tools/assay/plugins"));
  EXPECT_THAT(doctor.out, HasSubstr(" 0 failed, "));
  std::string subject;
  for (const std::string& line : Split(doctor.out, '\n')) {
    if (!line.starts_with(' ')) subject = line;
    // Those need the user's program.
    if (subject == "backend command" || subject == "pass command") continue;
    EXPECT_THAT(line, ::testing::Not(HasSubstr("inconclusive  "))) << subject;
  }
  EXPECT_THAT(doctor.out, AllOf(HasSubstr("backend llvm_cpu"), HasSubstr("pass fold-constants")));
}

TEST_F(PluginDoctorTest, TheExamplesAndTheScaffoldsPass) {
  ExpectSound(here_.Run(StrCat("assay doctor ", DataPath("examples/plugin"), " ",
                               DataPath("tools/assay/templates"))));
}

TEST_F(PluginDoctorTest, TheStructsOfTheFirstAbiHaveTheirRightSizes) {
  EXPECT_THAT(here_.Run("assay doctor " + DataPath("tests/abi/v1.so")).out,
              HasSubstr("pass  tables"));
}

}  // namespace
}  // namespace assay
