load("//tools/build:cc.bzl", "cc_module")

package(default_visibility = ["//platform:graph_users"])

cc_module(
    name = "host",
    srcs = ["host.cc"],
    hdrs = ["host.h"],
    deps = [
        "//platform/base:error",
        "//platform/base:text",
        "//platform/graph/ir:graph",
        "//platform/graph/ir:value",
    ],
)

cc_module(
    name = "binding",
    srcs = ["binding.cc"],
    hdrs = ["binding.h"],
    implementation_deps = [
        "@assay_deps//:glog",
        "@assay_deps//:tbb",
    ],
    deps = [":host"],
)
