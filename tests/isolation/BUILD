load("//tools/build:cc.bzl", "cc_plugin", "cc_unit_test")

package(default_testonly = True)

cc_plugin(
    name = "careless.so",
    srcs = ["careless_plugin.cc"],
    deps = [
        "//platform/base:files",
        "//platform/extension/plugin",
    ],
)

cc_unit_test(
    name = "blame_test",
    size = "medium",
    data = [":careless.so"],
    deps = ["//tests:assay_process"],
)
