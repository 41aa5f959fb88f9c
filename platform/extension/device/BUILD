load("//tools/build:cc.bzl", "cc_module", "cc_unit_test")

package(default_visibility = ["//platform:extension_users"])

cc_module(
    name = "lease",
    srcs = ["lease.cc"],
    hdrs = ["lease.h"],
    implementation_deps = [
        "//platform/base:files",
        "//platform/base:text",
    ],
    deps = ["//platform/extension/plugin:interfaces"],
)

cc_unit_test(
    name = "device_test",
    srcs = [
        "format_test.cc",
        "lease_test.cc",
    ],
    deps = [
        ":format",
        ":lease",
        "//platform/base:expect_error",
        "//platform/base:files",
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
