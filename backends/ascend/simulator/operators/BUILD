load("//tools/build:cc.bzl", "cc_module")

package(default_visibility = ["//backends/ascend/simulator:__subpackages__"])

cc_module(
    name = "op",
    srcs = [
        "array.cc",
        "chip.cc",
        "op.cc",
        "window.cc",
    ],
    hdrs = [
        "array.h",
        "chip.h",
        "op.h",
        "window.h",
    ],
    hot = True,
    joined = True,
    deps = [
        "//backends/ascend/cann",
        "//backends/ascend/simulator:fault",
        "//platform/graph/ir:value",
    ],
)

cc_module(
    name = "cube",
    srcs = ["cube.cc"],
    # Large models spend their time here, and -O2 does not vectorise loops of unknown length.
    copts = ["-O3"],
    deps = [
        ":op",
        "//platform/graph/ir:value",
    ],
)

cc_module(
    name = "operators",
    srcs = [
        "binary.cc",
        "images.cc",
        "indexing.cc",
        "movement.cc",
        "normalization.cc",
        "reductions.cc",
        "unary.cc",
    ],
    joined = True,
    deps = [
        ":cube",
        ":op",
    ],
)
