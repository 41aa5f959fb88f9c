load("//tools/build:cc.bzl", "cc_module", "cc_unit_test")

package(default_visibility = ["//platform:extension_users"])

cc_unit_test(
    name = "device_test",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":format",
        "//platform/base:expect_error",
        "//platform/base:random",
    ],
)

cc_module(
    name = "format",
    srcs = ["format.cc"],
    hdrs = ["format.h"],
    deps = [
        "//platform/base:error",
        "//platform/graph/ir:graph",
        "//platform/graph/ir:value",
    ],
)

cc_module(
    name = "runtime",
    hdrs = ["runtime.h"],
    deps = [
        "//platform/base:error",
        "//platform/graph/host",
    ],
)
