load("@rules_cc//cc:defs.bzl", "cc_test")
load("//tools/build:cc.bzl", "cc_module", "cc_unit_test")

cc_module(
    name = "fixture",
    testonly = True,
    hdrs = [
        "fixture.h",
        "runtime_fixture.h",
    ],
    deps = [
        "//backends/ascend/simulator",
        "@assay_deps//:gtest",
    ],
)

cc_unit_test(
    name = "simulator_test",
    srcs = [
        "arguments_test.cc",
        "contexts_test.cc",
        "executors_test.cc",
        "faults_test.cc",
        "lifetimes_test.cc",
        "memory_test.cc",
        "operators_test.cc",
        "process_test.cc",
        "streams_test.cc",
    ],
    data = ["operator_cases.txt"],
    deps = [
        ":fixture",
        "//platform/graph/ir:value",
    ],
)

cc_unit_test(
    name = "ordering_test",
    srcs = [
        "callbacks_test.cc",
        "race_model_test.cc",
        "races_test.cc",
    ],
    deps = [
        ":fixture",
        "//platform/base:error",
        "//platform/base:random",
    ],
)

cc_test(
    name = "races_from_c",
    size = "small",
    srcs = ["races_from_c.c"],
    deps = ["//backends/ascend/simulator"],
)

cc_unit_test(
    name = "install_test",
    data = ["//backends/ascend/simulator:install"],
    linkopts = ["-ldl"],
    deps = ["//backends/ascend/simulator:control_functions"],
)
