// `assay doctor`, and how the ascend backend finds CANN.
#include <gmock/gmock.h>

#include <filesystem>

#include "assay/base/str_cat.h"
#include "assay/tests/assay_process.h"

namespace assay {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

bool MachineHasCann() { return std::filesystem::exists("/usr/local/Ascend"); }

class DoctorTest : public ::testing::Test {
 protected:
  DoctorTest() { here_.AddModel("relu", "g (float[2] x) => (float[2] y) { y = Relu(x) }"); }

  // Each library is the same file, by default a CANN without operators.
  void Install(const std::string& root, const std::string& libraries,
               const std::string& file = DataPath("tests/cli/fake_cann.so")) {
    ASSERT_EQ(here_
                  .Run(StrCat("mkdir -p ", root, "/lib64 && for name in ", libraries,
                              "; do ln -sf ", file, " ", root, "/lib64/$name.so; done"))
                  .status.code,
              0);
  }

  Finished With(const std::string& variables, const std::string& command = "assay doctor ascend") {
    return here_.Run(StrCat("export HOME=$PWD ASCEND_OPP_PATH=opp ", variables, "; ", command));
  }

  void ExpectBroken(const std::string& variables, const std::string& cause) {
    const Finished doctor = With(variables, "assay doctor");
    EXPECT_EQ(doctor.status.code, 1);
    EXPECT_EQ(With(variables, "assay doctor ascend:allow_hf32=true").status.code, 1);
    EXPECT_THAT(doctor.out, AllOf(HasSubstr("ascend: cannot be used"), HasSubstr(cause),
                                  HasSubstr("llvm_cpu: ready\n"), Not(HasSubstr("simulator"))));
    const Finished run = With(variables, "assay run relu.onnxtxt --backends=ascend");
    EXPECT_EQ(run.status.code, 2);
    EXPECT_THAT(run.err, HasSubstr(cause));
  }

  Workspace here_;
};

TEST_F(DoctorTest, WithoutCannItIsTheSimulator) {
  if (MachineHasCann()) GTEST_SKIP();
  const Finished doctor = With("", "assay doctor");
  EXPECT_EQ(doctor.status.code, 0);
  EXPECT_THAT(doctor.out, AllOf(HasSubstr("ascend: ready, on a simulator and not on hardware"),
                                HasSubstr("since no CANN was found"), Not(HasSubstr("missing")),
                                HasSubstr("reference: ready\n"), HasSubstr("version: 1.24.2")));
  EXPECT_EQ(With("", "assay doctor ascend --require_hardware").status.code, 1);
  EXPECT_THAT(With("", "assay doctor reference").out, Not(HasSubstr("ascend:")));
  EXPECT_THAT(With("", "assay doctor acsend").err, HasSubstr("did you mean 'ascend'?"));
}

TEST_F(DoctorTest, TheSimulatorIsKnownWhereverItLies) {
  here_.Run("mkdir Ascend && cp -rL " + DataPath("tools/assay/plugins/ascend_simulator") +
            " Ascend/cann");
  EXPECT_THAT(With("").out,
              AllOf(HasSubstr("on a simulator"), HasSubstr("Ascend/cann (a default place)")));
}

TEST_F(DoctorTest, WithNeitherItSaysWhatToDo) {
  if (MachineHasCann()) GTEST_SKIP();
  here_.Run(StrCat("mkdir -p bin/plugins && cp ", DataPath("tools/assay/assay"), " bin && cp ",
                   DataPath("tools/assay/plugins/assay_backend_ascend.so"), " bin/plugins"));
  const Finished doctor = With("", "bin/assay doctor");
  EXPECT_EQ(doctor.status.code, 1);
  EXPECT_THAT(doctor.out, AllOf(HasSubstr("set_env.sh"), HasSubstr("no simulator at")));
}

TEST_F(DoctorTest, ABrokenCannIsAnErrorAndNotTheSimulator) {
  const std::string chosen = "ASCEND_HOME_PATH=cann";
  ExpectBroken(chosen, "cann/lib64: No such file");
  Install("cann", "libunrelated");
  ExpectBroken(chosen, "neither libacl_rt.so nor libascendcl.so");
  Install("cann", "libascendcl", "$PWD/relu.onnxtxt");
  ExpectBroken(chosen, "cann/lib64/libascendcl.so: ");
  Install("cann", "libascendcl");
  ExpectBroken(chosen, "no libnnopbase.so");
  Install("cann", "libnnopbase");
  ExpectBroken(chosen, "neither libopapi.so nor");
  Install("cann", "libopapi");
  ExpectBroken(chosen + " ASCEND_OPP_PATH=", "ASCEND_OPP_PATH is not set");
  ExpectBroken(chosen + " FAKE_CANN_COMPLAINT='no driver'",
               "507899 (ACL_ERROR_RT_DRV_INTERNAL_ERROR): no driver");
  Install("cann", "libascendcl libnnopbase libopapi", DataPath("tests/cli/not_a_plugin.so"));
  ExpectBroken(chosen, "it lacks aclInit, ");
}

TEST_F(DoctorTest, FindsOldAndNewLayouts) {
  Install("new", "libacl_rt libnnopbase libopapi_math libopapi_nn");
  for (const char* variables :
       {"ASCEND_HOME_PATH=new", "ASCEND_TOOLKIT_HOME=new", "LD_LIBRARY_PATH=/nowhere:new/lib64/"}) {
    EXPECT_THAT(With(variables).out,
                HasSubstr("libacl_rt.so, libnnopbase.so, libopapi_math.so, libopapi_nn.so"));
  }
  Install("Ascend/ascend-toolkit/latest", "libascendcl libnnopbase libopapi");
  EXPECT_THAT(With("ASCEND_RT_VISIBLE_DEVICES=3,5").out,
              AllOf(HasSubstr("ascend: ready\n"),
                    HasSubstr("Ascend910B3-3, Ascend910B3-5 (1 cell at a time)"),
                    HasSubstr("libascendcl.so, libnnopbase.so, libopapi.so")));
}

TEST_F(DoctorTest, ARealDeviceIsTheChipThatItSays) {
  Install("Ascend/cann", "libacl_rt libnnopbase libopapi");
  EXPECT_THAT(With("FAKE_CANN_CHIP=Ascend310P3").out, HasSubstr("chip: 310P"));
  EXPECT_EQ(With("", "assay doctor ascend:chip=910B").status.code, 0);
  const Finished other = With("", "assay run relu.onnxtxt --backends=ascend:chip=310P");
  EXPECT_EQ(other.status.code, 2);
  EXPECT_THAT(other.err, HasSubstr("option chip is 310P, but the device is a 910B (Ascend910B3)"));
  ExpectBroken("FAKE_CANN_CHIP=Ascend950PR",
               "the chip 'Ascend950PR'. It knows the 910B, 910, 310P");
}

TEST_F(DoctorTest, AMissingOperatorIsUnsupported) {
  Install("Ascend/cann", "libacl_rt libnnopbase libopapi");
  const Finished doctor = With("", "assay doctor ascend --require_hardware");
  EXPECT_EQ(doctor.status.code, 0);
  EXPECT_THAT(doctor.out, AllOf(HasSubstr("operators: 0 of"), HasSubstr("missing: aclnnAdd, ")));
  With("", "assay run relu.onnxtxt --backends=ascend:require_hardware=true --opt=0");
  const Result result = here_.Results().begin()->second;
  EXPECT_EQ(result.status, Status::kUnsupported);
  EXPECT_THAT(result.message, HasSubstr("has no aclnnRelu"));
}

}  // namespace
}  // namespace assay
