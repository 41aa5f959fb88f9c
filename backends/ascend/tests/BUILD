load("//tools/build:cc.bzl", "TEST_COPTS")
load("//tools/build:defs.bzl", "assay_cc_test")

assay_cc_test(
    name = "ascend_test",
    size = "medium",
    srcs = glob(["*.cc"]),
    copts = TEST_COPTS,
    # Even on a machine that has CANN.
    env = {"ASCEND_HOME_PATH": "tools/assay/plugins/ascend_simulator"},
    deps = [
        "//backends/ascend/simulator",
        "//platform/base:expect_error",
        "//platform/base:files",
    ],
)
