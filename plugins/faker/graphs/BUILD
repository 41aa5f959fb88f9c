load("//tools/build:cc.bzl", "cc_module", "cc_unit_test")

package(default_visibility = ["//:outside_platform"])

cc_module(
    name = "graphs",
    srcs = [
        "dice.cc",
        "draft.cc",
        "graph_faker.cc",
        "motifs.cc",
        "mutations.cc",
        "operands.cc",
        "operators.cc",
        "pitfalls.cc",
        "planter.cc",
        "recipe.cc",
    ],
    hdrs = [
        "dice.h",
        "draft.h",
        "graph_faker.h",
        "mutations.h",
        "operands.h",
        "pitfalls.h",
        "planter.h",
        "recipe.h",
    ],
    joined = True,
    deps = [
        "//platform/base:text",
        "//platform/extension/plugin:interfaces",
        "//platform/graph/onnx:full_check",
        "//platform/graph/onnx:inference",
        "//plugins/faker:draw",
    ],
)

cc_unit_test(
    name = "graph_faker_test",
    deps = [
        ":graphs",
        "//backends/reference:interpreter",
        "//platform/base:expect_error",
    ],
)
