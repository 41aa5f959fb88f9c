load("//tools/build:cc.bzl", "cc_module", "cc_unit_test")

package(default_visibility = ["//platform:graph_users"])

cc_module(
    name = "value",
    srcs = [
        "dtype.cc",
        "float_format.cc",
        "tensor.cc",
        "type.cc",
        "value.cc",
    ],
    hdrs = [
        "dtype.h",
        "float_format.h",
        "tensor.h",
        "type.h",
        "value.h",
    ],
    hot = True,
    implementation_deps = ["//platform/base:limits"],
    joined = True,
    deps = ["//platform/base:error"],
)

cc_module(
    name = "graph",
    srcs = [
        "annotations.cc",
        "edges.cc",
        "graph.cc",
        "printer.cc",
    ],
    hdrs = [
        "annotations.h",
        "edges.h",
        "graph.h",
    ],
    joined = True,
    deps = [
        ":value",
        "//platform/base:error",
    ],
)

cc_module(
    name = "literal",
    srcs = ["literal.cc"],
    hdrs = ["literal.h"],
    deps = [":value"],
)

cc_module(
    name = "writer",
    srcs = ["writer.cc"],
    hdrs = ["writer.h"],
    deps = [
        ":graph",
        "//platform/base:error",
    ],
)

cc_unit_test(
    name = "value_test",
    deps = [
        ":value",
        "//platform/base:expect_error",
    ],
)

cc_unit_test(
    name = "graph_test",
    deps = [
        ":graph",
        ":writer",
        "//platform/base:expect_error",
    ],
)

cc_module(
    name = "editor",
    srcs = ["editor.cc"],
    hdrs = ["editor.h"],
    deps = [":graph"],
)
