load("@rules_cc//cc:defs.bzl", "cc_binary")
load("//tools/build:cc.bzl", "TEST_COPTS", "cc_module", "plugin_folder")
load("//tools/build:defs.bzl", "assay_cc_test")

package(default_testonly = True)

cc_module(
    name = "operators",
    testonly = True,
    srcs = ["operators.cc"],
    hdrs = ["operators.h"],
    deps = ["//platform/extension/op:op_def"],
)

assay_cc_test(
    name = "kernels_test",
    size = "medium",
    srcs = [
        "formats_test.cc",
        "launch_test.cc",
    ],
    copts = TEST_COPTS,
    # Even on a machine that has CANN.
    env = {"ASCEND_HOME_PATH": "tools/assay/plugins/ascend_simulator"},
    plugins = ["//tests/abi:block_kernel.so"],
    deps = [
        ":operators",
        "//backends/ascend/simulator",
        "//backends/ascend/stub",
        "//platform/base:expect_error",
    ],
)

SIMULATOR = "//backends/ascend/simulator:install/lib64/"

CORE = SIMULATOR + "libassay_ascend_simulator.so"

cc_binary(
    name = "libacl_rt.so",
    srcs = ["//backends/ascend/simulator:front.c"],
    additional_linker_inputs = [
        CORE,
        "hide_simulator.lds",
    ],
    linkopts = [
        "$(location %s)" % CORE,
        "-Wl,--version-script=$(location hide_simulator.lds)",
        "-Wl,-rpath,$$ORIGIN",
    ],
    linkshared = True,
    deps = ["//backends/ascend/simulator:control_functions"],
)

plugin_folder(
    name = "disguised_simulator",
    subfolders = {
        ":libacl_rt.so": "lib64",
        CORE: "lib64",
        SIMULATOR + "libnnopbase.so": "lib64",
        SIMULATOR + "libopapi.so": "lib64",
    },
)

assay_cc_test(
    name = "hardware_test",
    size = "small",
    copts = TEST_COPTS,
    data = [":disguised_simulator"],
    env = {
        "ASCEND_HOME_PATH": package_name() + "/disguised_simulator",
        "ASCEND_OPP_PATH": "unused",
    },
    deps = [
        ":operators",
        "//platform/base:expect_error",
    ],
)
