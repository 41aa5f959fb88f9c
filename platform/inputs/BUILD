load("//tools/build:cc.bzl", "cc_module")

package(default_visibility = ["//:internal"])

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
        "//platform/onnx:inference",
        "//platform/onnx:randomness",
    ],
    joined = True,
    deps = [
        "//platform/host",
        "//platform/ir:graph",
        "//platform/ir:value",
    ],
)
