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
    name = "lease_test",
    deps = [
        ":lease",
        "//platform/base:expect_error",
        "//platform/base:files",
        "//platform/base:random",
    ],
)
