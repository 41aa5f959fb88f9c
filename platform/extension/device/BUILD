load("//tools/build:cc.bzl", "cc_module", "cc_unit_test")

package(default_visibility = ["//platform:extension_users"])

cc_unit_test(
    name = "device_test",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":block_runner",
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

cc_module(
    name = "block_runner",
    srcs = [
        "block_runner.cc",
        "guarded_copy.cc",
    ],
    hdrs = [
        "block_runner.h",
        "guarded_copy.h",
        "kernel_launch.h",
    ],
    hot = True,
    implementation_deps = [
        ":format",
        "//platform/base:text",
    ],
    joined = True,
    deps = [
        "//platform/graph/ir:graph",
        "//platform/graph/ir:value",
    ],
)
