load("//tools/build:cc.bzl", "cc_module", "cc_unit_test")

cc_module(
    name = "fixture",
    testonly = True,
    hdrs = ["fixture.h"],
    deps = [
        "//backends/ascend/simulator",
        "@assay_deps//:gtest",
    ],
)

cc_unit_test(
    name = "simulator_test",
    srcs = [
        "operators_test.cc",
        "process_test.cc",
        "runtime_test.cc",
    ],
    data = ["operator_cases.txt"],
    deps = [
        ":fixture",
        "//platform/graph/ir:value",
    ],
)

cc_unit_test(
    name = "install_test",
    data = ["//backends/ascend/simulator:install"],
    linkopts = ["-ldl"],
    deps = ["//backends/ascend/simulator:control_functions"],
)
