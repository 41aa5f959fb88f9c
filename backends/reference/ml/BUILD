load("//tools/build:cc.bzl", "cc_module")

package(default_visibility = ["//backends/reference:__subpackages__"])

cc_module(
    name = "ml",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    joined = True,
    deps = [
        "//backends/reference:call",
        "//platform/base:text",
    ],
)
