load("//tools/build:cc.bzl", "cc_module")

package(default_visibility = ["//:outside_platform"])

cc_module(
    name = "records",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    joined = True,
    deps = [
        "//platform/base:error",
        "//platform/base:text",
        "//platform/graph/ir:graph",
        "//platform/graph/ir:value",
    ],
)
