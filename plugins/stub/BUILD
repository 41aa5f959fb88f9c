load("//tools/build:cc.bzl", "cc_module", "cc_plugin")

package(default_visibility = ["//:internal"])

cc_module(
    name = "recorders",
    srcs = [
        "log_stub.cc",
        "profiler_stub.cc",
    ],
    hdrs = [
        "log_stub.h",
        "profiler_stub.h",
    ],
    joined = True,
    deps = [
        "//platform/base:stopwatch",
        "//platform/base:text",
        "//platform/plugin:interfaces",
    ],
)

cc_plugin(
    name = "assay_stubs.so",
    srcs = ["plugin.cc"],
    deps = [
        ":recorders",
        "//platform/plugin",
    ],
)

cc_module(
    name = "kit",
    testonly = True,
    srcs = ["scoped.cc"],
    hdrs = ["scoped.h"],
    implementation_deps = [
        "//platform/gtest:matrix",
        "//platform/onnx:operators",
        "//platform/onnx:schema",
        "//platform/plugin:registry",
    ],
    deps = [
        ":recorders",
        "//platform/host:binding",
        "//platform/op:op_def",
    ],
)

cc_module(
    name = "api",
    srcs = [
        "api_call.cc",
        "api_stub.cc",
        "declarations.cc",
    ],
    hdrs = [
        "api_call.h",
        "api_function.h",
        "api_stub.h",
        "declarations.h",
    ],
    joined = True,
    linkopts = ["-ldl"],
    # RTLD_NEXT sees every library only from the program itself.
    tags = ["ships_as_source"],
    # assay_api_stubs depends on it, from any workspace.
    visibility = ["//visibility:public"],
    deps = [
        "//platform/base:text",
        "//platform/plugin:interfaces",
    ],
)

cc_module(
    name = "scoped_api",
    testonly = True,
    srcs = ["scoped_api.cc"],
    hdrs = ["scoped_api.h"],
    implementation_deps = ["//platform/gtest:make_matcher"],
    deps = [
        ":api",
        "//platform/host:binding",
        "@assay_deps//:gtest",
    ],
)
