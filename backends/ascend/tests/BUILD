load("//tools/build:cc.bzl", "TEST_COPTS")
load("//tools/build:defs.bzl", "assay_cc_test")

assay_cc_test(
    name = "ascend_test",
    size = "medium",
    srcs = [
        "backend_test.cc",
        "chips_test.cc",
        "lowerings_test.cc",
    ],
    copts = TEST_COPTS,
    # Even on a machine that has CANN.
    env = {"ASCEND_HOME_PATH": "tools/assay/plugins/ascend_simulator"},
    deps = [
        "//backends/ascend/simulator",
        "//platform/base:expect_error",
        "//platform/base:files",
    ],
)

# It spoils devices for the whole process, so it shares that with no other test.
assay_cc_test(
    name = "lasting_fault_test",
    srcs = ["lasting_fault_test.cc"],
    copts = TEST_COPTS,
    env = {
        "ASCEND_HOME_PATH": "tools/assay/plugins/ascend_simulator",
        "ASSAY_SIMULATOR_DEVICES": "1",
    },
    deps = [
        "//backends/ascend/simulator",
        "//backends/ascend/stub",
        "//platform/base:expect_error",
    ],
)
