load("//tools/build:cc.bzl", "cc_module", "cc_unit_test")

package(default_visibility = ["//platform:graph_users"])

cc_module(
    name = "picture",
    srcs = [
        "family.cc",
        "layout.cc",
        "svg.cc",
    ],
    hdrs = [
        "family.h",
        "layout.h",
        "svg.h",
    ],
    implementation_deps = ["//platform/base:text"],
    joined = True,
    deps = ["//platform/graph/ir:graph"],
)

cc_unit_test(
    name = "picture_test",
    deps = [
        ":picture",
        "//platform/base:random",
    ],
)
