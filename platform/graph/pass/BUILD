load("//tools/build:cc.bzl", "cc_module")

package(default_visibility = ["//platform:graph_users"])

cc_module(
    name = "pass",
    srcs = ["pass.cc"],
    hdrs = ["pass.h"],
    deps = [
        "//platform/graph/host",
        "//platform/graph/ir:graph",
        "//platform/graph/onnx:schema",
    ],
)
