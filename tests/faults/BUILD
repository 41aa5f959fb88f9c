load("//tools/build:cc.bzl", "cc_module", "cc_plugin", "cc_unit_test")

package(default_testonly = True)

cc_module(
    name = "faults",
    testonly = True,
    srcs = ["faults.cc"],
    hdrs = ["faults.h"],
    deps = ["//backends/reference:interpreter"],
)

cc_plugin(
    name = "subtle.so",
    srcs = ["plugin.cc"],
    deps = [
        ":faults",
        "//platform/base:text",
        "//platform/extension/plugin",
    ],
)

cc_unit_test(
    name = "faults_test",
    size = "medium",
    data = [":subtle.so"],
    deps = [
        ":faults",
        "//tests:assay_process",
    ],
)
