load("//tools/build:cc.bzl", "cc_module")

package_group(
    name = "outside_platform",
    packages = [
        "-//platform/...",
        "//...",
    ],
)

exports_files([
    ".clang-tidy",
    "CONTRIBUTING.md",
    "README.md",
])

# The GoogleTest, with GoogleMock, that the kit is built against.
label_flag(
    name = "googletest",
    build_setting_default = "@assay_deps//:provided_gtest",
    visibility = ["//visibility:public"],
)

# Every public header that a plugin in C++ may use, for assay_plugin.
cc_module(
    name = "sdk",
    visibility = ["//visibility:public"],
    deps = [
        "//platform/base:random",
        "//platform/extension/op:op_def",
        "//platform/extension/plugin",
        "//platform/graph/onnx:schema",
        "//plugins/pass:rewrite",
        "//plugins/pass:standard_passes",
    ],
)

# The test kit, for a program with a main() of its own. Others use assay_cc_test.
cc_module(
    name = "kit",
    testonly = True,
    srcs = ["defaults.cc"],
    hdrs = ["assay.h"],
    data = ["//tools/assay"],
    visibility = ["//visibility:public"],
    deps = [
        "//platform/extension/plugin",
        "//platform/extension/plugin:registry",
        "//platform/kit/gtest:execution",
        "//plugins/checker:kit",
        "//plugins/faker:kit",
        "//plugins/pass:rewrite",
        "//plugins/stub:kit",
        "//plugins/stub:scoped_api",
    ],
    alwayslink = True,
)
