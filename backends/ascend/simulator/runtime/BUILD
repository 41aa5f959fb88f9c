load("//tools/build:cc.bzl", "cc_module")

cc_module(
    name = "runtime",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    joined = True,
    visibility = ["//backends/ascend/simulator:__pkg__"],
    deps = [
        "//backends/ascend/cann",
        "//backends/ascend/simulator:control_functions",
        "//backends/ascend/simulator:fault",
        "//backends/ascend/simulator/operators",
        "//backends/ascend/simulator/operators:op",
        "//platform/base:error",
        "//platform/extension/device:block_runner",
        "//platform/extension/op:argument_table",
    ],
    alwayslink = True,
)
