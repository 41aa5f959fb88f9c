load("//tools/build:cc.bzl", "cc_module", "cc_plugin")

package(default_visibility = ["//visibility:private"])

cc_module(
    name = "runtime",
    srcs = glob(["runtime/*.cc"]),
    hdrs = glob(["runtime/*.h"]),
    joined = True,
    linkopts = ["-ldl"],
    deps = [
        "//backends/ascend/cann",
        "//backends/ascend/simulator:control",
        "//backends/ascend/simulator:queue_kernel",
        "//platform/base:error",
        "//platform/base:text",
        "//platform/extension/op:block_kernel",
        "//platform/extension/plugin:device_fault",
        "//platform/extension/plugin:interfaces",
        "//platform/graph/host",
        "//platform/graph/ir:value",
    ],
)

cc_module(
    name = "lower",
    srcs = glob(["lower/*.cc"]),
    hdrs = glob(["lower/*.h"]),
    joined = True,
    deps = [
        ":runtime",
        "//platform/base:error",
        "//platform/base:text",
        "//platform/extension/device:format",
        "//platform/extension/op:block_kernel",
        "//platform/extension/op:format_conversions",
        "//platform/graph/ir:graph",
        "//platform/graph/ir:value",
        "//platform/graph/onnx:rounded_size",
    ],
)

cc_module(
    name = "backend",
    srcs = [
        "backend.cc",
        "program.cc",
    ],
    hdrs = ["program.h"],
    joined = True,
    deps = [
        ":lower",
        ":runtime",
        "//platform/base:files",
        "//platform/extension/op:format_conversions",
        "//platform/extension/plugin",
        "//platform/graph/onnx:schema",
        "//platform/graph/pass:control_order",
        "//plugins/pass:standard_passes",
    ],
    alwayslink = True,
)

cc_plugin(
    name = "assay_backend_ascend.so",
    visibility = ["//:outside_platform"],
    deps = [":backend"],
)
