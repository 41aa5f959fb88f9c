load("//tools/build:cc.bzl", "cc_module")

package(default_visibility = ["//platform:workflows_users"])

cc_module(
    name = "show",
    srcs = ["stages.cc"],
    hdrs = ["stages.h"],
    deps = [
        "//platform/base:files",
        "//platform/base:text",
        "//platform/cases:case_data",
        "//platform/engine/steps:cell_runner",
        "//platform/extension/plugin:registry",
        "//platform/graph/onnx:schema",
        "//platform/graph/picture",
        "//platform/matrix",
    ],
)
