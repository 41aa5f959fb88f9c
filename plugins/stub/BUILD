load("//tools/build:cc.bzl", "cc_module", "cc_plugin")

package(default_visibility = ["//:outside_platform"])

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
        "//platform/extension/plugin:interfaces",
    ],
)

cc_plugin(
    name = "assay_stubs.so",
    srcs = ["plugin.cc"],
    deps = [
        ":recorders",
        "//platform/extension/plugin",
    ],
)

cc_module(
    name = "kit",
    testonly = True,
    srcs = ["scoped.cc"],
    hdrs = ["scoped.h"],
    implementation_deps = [
        "//platform/extension/plugin:registry",
        "//platform/graph/onnx:schema",
        "//platform/kit/gtest:execution",
    ],
    deps = [
        ":recorders",
        "//platform/extension/op:op_def",
        "//platform/graph/host:binding",
    ],
)

cc_module(
    name = "api",
    srcs = [
        "api_call.cc",
        "api_stub.cc",
        "declarations.cc",
        "resources.cc",
    ],
    hdrs = [
        "api_call.h",
        "api_function.h",
        "api_stub.h",
        "declarations.h",
        "resources.h",
    ],
    joined = True,
    linkopts = ["-ldl"],
    # RTLD_NEXT sees every library only from the program itself.
    ships_as_source = True,
    # assay_api_stubs depends on it, from any workspace.
    visibility = ["//visibility:public"],
    deps = [
        "//platform/base:text",
        "//platform/extension/plugin:interfaces",
    ],
)

cc_module(
    name = "scoped_api",
    testonly = True,
    srcs = [
        "scoped_api.cc",
        "thread_family.cc",
    ],
    hdrs = [
        "scoped_api.h",
        "thread_family.h",
    ],
    implementation_deps = [
        "//platform/base/process:death_message",
        "//platform/kit/gtest:make_matcher",
    ],
    deps = [
        ":api",
        "//platform/graph/host:binding",
        "@assay_deps//:gtest",
    ],
)
