load("//tools/build:cc.bzl", "cc_module")

cc_module(
    name = "runtime",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    # Bookkeeping, which gains nothing from the time that -O2 takes.
    copts = ["-O1"],
    visibility = ["//backends/ascend/simulator:__pkg__"],
    deps = [
        "//backends/ascend/cann",
        "//backends/ascend/simulator:control",
        "//backends/ascend/simulator:fault",
        "//backends/ascend/simulator/operators",
        "//backends/ascend/simulator/operators:op",
        "//platform/base:error",
    ],
    alwayslink = True,
)
