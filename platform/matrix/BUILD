load("//tools/build:cc.bzl", "cc_module", "cc_unit_test")

package(default_visibility = ["//:internal"])

cc_module(
    name = "matrix",
    srcs = [
        "axes.cc",
        "case_source.cc",
        "cell.cc",
        "filter.cc",
        "matrix.cc",
        "selector.cc",
    ],
    hdrs = [
        "axes.h",
        "case_source.h",
        "cell.h",
        "filter.h",
        "matrix.h",
        "selector.h",
    ],
    implementation_deps = [
        "//platform/base:files",
        "//platform/base:random",
        "//platform/base:subprocess",
        "//platform/base:text",
        "//platform/ir:value",
        "@assay_deps//:onnx_test_data",
    ],
    joined = True,
    deps = [
        "//platform/base:error",
        "//platform/base:options",
    ],
)

cc_module(
    name = "case_data",
    srcs = ["case_data.cc"],
    hdrs = ["case_data.h"],
    implementation_deps = [
        "//platform/base:files",
        "//platform/base:limits",
        "//platform/base:text",
        "//platform/onnx:schema",
        "//platform/onnx:value_io",
        "@assay_deps//:json",
    ],
    deps = [
        ":matrix",
        "//platform/plugin:interfaces",
    ],
)

cc_unit_test(
    name = "matrix_test",
    deps = [
        ":case_data",
        ":matrix",
        "//platform/base:expect_error",
        "//platform/base:files",
        "//platform/base:random",
        "//platform/onnx:value_io",
    ],
)
