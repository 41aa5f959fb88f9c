load("//tools/build:cc.bzl", "cc_module")

package(default_visibility = ["//platform:graph_users"])

cc_module(
    name = "contrib",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    joined = True,
    deps = [
        "//platform/base:error",
        "//platform/base:text",
        "//platform/graph/ir:graph",
        "//platform/graph/ir:writer",
    ],
)
