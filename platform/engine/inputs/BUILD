load("//tools/build:cc.bzl", "cc_module")

package(default_visibility = ["//platform:engine_users"])

cc_module(
    name = "input_search",
    srcs = [
        "input_dependence.cc",
        "input_search.cc",
        "value_facts.cc",
        "variety.cc",
    ],
    hdrs = [
        "input_dependence.h",
        "input_search.h",
        "value_facts.h",
        "variety.h",
    ],
    implementation_deps = [
        "//platform/base:random",
        "//platform/graph/onnx:inference",
        "//platform/graph/onnx:randomness",
    ],
    joined = True,
    deps = [
        "//platform/graph/host",
        "//platform/graph/ir:graph",
        "//platform/graph/ir:value",
    ],
)
