load("//tools/build:cc.bzl", "cc_module", "cc_unit_test")

package(default_visibility = ["//platform:engine_users"])

cc_module(
    name = "memory_budget",
    srcs = ["memory_budget.cc"],
    hdrs = ["memory_budget.h"],
)

cc_module(
    name = "memory_estimate",
    srcs = ["memory_estimate.cc"],
    hdrs = ["memory_estimate.h"],
    implementation_deps = ["//platform/graph/onnx:schema"],
    deps = [
        "//platform/cases:case_data",
        "//platform/graph/host",
    ],
)

cc_unit_test(
    name = "memory_test",
    deps = [
        ":memory_budget",
        ":memory_estimate",
        "//platform/base:files",
    ],
)

cc_module(
    name = "peak_memory",
    srcs = ["peak_memory.cc"],
    hdrs = ["peak_memory.h"],
)
