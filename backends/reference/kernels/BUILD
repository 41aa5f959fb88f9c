load("//tools/build:cc.bzl", "cc_module")

package(default_visibility = ["//backends/reference:__subpackages__"])

cc_module(
    name = "product",
    srcs = ["product.cc"],
    hdrs = ["product.h"],
    # Large models spend their time here, and -O2 does not vectorise loops of unknown length.
    copts = ["-O3"],
)

cc_module(
    name = "kernels",
    srcs = glob(
        ["*.cc"],
        exclude = [
            "*_test.cc",
            "product.cc",
        ],
    ),
    hdrs = glob(
        ["*.h"],
        exclude = ["product.h"],
    ),
    deps = [
        ":product",
        "//backends/reference:call",
        "//platform/base:random",
        "//platform/base:text",
        "//platform/ir:value",
        "//platform/onnx:inference",
    ],
)
