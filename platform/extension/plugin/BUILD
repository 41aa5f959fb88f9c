load("//tools/build:cc.bzl", "cc_module", "cc_unit_test")

package(default_visibility = ["//platform:extension_users"])

exports_files(
    ["exports.lds"],
    visibility = ["//visibility:public"],
)

# All that a plugin in C needs.
cc_module(
    name = "abi",
    hdrs = ["abi.h"],
    visibility = ["//visibility:public"],
    deps = ["@assay_deps//:dlpack"],
)

cc_module(
    name = "accuracy",
    hdrs = ["accuracy.h"],
)

cc_module(
    name = "interfaces",
    hdrs = [
        "backend.h",
        "components.h",
    ],
    deps = [
        ":accuracy",
        "//platform/base:text",
        "//platform/graph/host",
        "//platform/graph/onnx:model",
        "//platform/graph/pass",
    ],
)

cc_module(
    name = "bridge",
    srcs = [
        "block_bridge.cc",
        "call.cc",
        "dlpack.cc",
        "float_mode.cc",
        "host_bridge.cc",
        "marshal.cc",
    ],
    hdrs = [
        "block_bridge.h",
        "call.h",
        "dlpack.h",
        "float_mode.h",
        "host_bridge.h",
        "marshal.h",
    ],
    implementation_deps = [
        "//platform/base:text",
        "//platform/extension/op:block_kernel",
    ],
    joined = True,
    visibility = [
        "//platform/workflows/doctor:__pkg__",
        "//tests/abi:__pkg__",
    ],
    deps = [
        ":abi",
        ":interfaces",
    ],
)

# Puts C++ components behind the ABI. Users get it through //:sdk.
cc_module(
    name = "plugin",
    srcs = ["plugin.cc"],
    hdrs = ["plugin.h"],
    implementation_deps = [":bridge"],
    deps = [
        ":abi",
        ":interfaces",
    ],
)

# For programs, never for plugins.
cc_module(
    name = "registry",
    srcs = [
        "foreign.cc",
        "loader.cc",
        "registry.cc",
        "requests.cc",
    ],
    hdrs = [
        "foreign.h",
        "loader.h",
        "registry.h",
        "requests.h",
    ],
    implementation_deps = [
        ":bridge",
        "//platform/base:files",
        "//platform/base:text",
        "//platform/graph/host:binding",
    ],
    joined = True,
    linkopts = ["-ldl"],
    deps = [
        ":abi",
        ":interfaces",
    ],
)

cc_unit_test(
    name = "dlpack_test",
    deps = [
        ":bridge",
        "//platform/base:expect_error",
    ],
)

cc_unit_test(
    name = "registry_test",
    deps = [
        ":plugin",
        ":registry",
        "//platform/base:expect_error",
        "//platform/graph/ir:writer",
    ],
)

cc_module(
    name = "rounded_runs",
    srcs = ["rounded_runs.cc"],
    hdrs = ["rounded_runs.h"],
    deps = [":interfaces"],
)

cc_module(
    name = "arithmetic",
    srcs = ["arithmetic.cc"],
    hdrs = ["arithmetic.h"],
    deps = [
        ":interfaces",
        "//platform/base:text",
    ],
)

cc_module(
    name = "device_fault",
    hdrs = ["device_fault.h"],
)

cc_module(
    name = "converted_model",
    srcs = ["converted_model.cc"],
    hdrs = ["converted_model.h"],
    deps = [":interfaces"],
)
