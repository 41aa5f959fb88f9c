load("//tools/build:cc.bzl", "cc_module", "cc_unit_test")

package(default_visibility = ["//platform:results_users"])

cc_module(
    name = "cause",
    srcs = ["cause.cc"],
    hdrs = ["cause.h"],
    deps = ["//platform/matrix:result"],
)

cc_module(
    name = "error_text",
    srcs = ["error_text.cc"],
    hdrs = ["error_text.h"],
    implementation_deps = [
        ":cause",
        "//platform/base:text",
        "//platform/graph/onnx:schema",
    ],
    deps = [
        "//platform/graph/ir:graph",
        "//platform/matrix:result",
    ],
)

cc_unit_test(
    name = "error_text_test",
    deps = [":error_text"],
)
