load("//tools/build:cc.bzl", "cc_module", "cc_unit_test")

package(default_visibility = ["//:outside_platform"])

cc_module(
    name = "graphs",
    srcs = [
        "contrib_recipes.cc",
        "graph_faker.cc",
        "growing_graph.cc",
        "motif_recipes.cc",
        "mutations.cc",
        "operand_source.cc",
        "operator_recipes.cc",
        "random_choices.cc",
        "recipe.cc",
        "recipe_interpreter.cc",
        "signatures.cc",
        "specified_results.cc",
    ],
    hdrs = [
        "graph_faker.h",
        "growing_graph.h",
        "mutations.h",
        "operand_source.h",
        "random_choices.h",
        "recipe.h",
        "recipe_interpreter.h",
        "signatures.h",
        "specified_results.h",
    ],
    implementation_deps = [
        "//backends/reference:interpreter",
        "//platform/graph/contrib",
    ],
    joined = True,
    deps = [
        "//platform/base:text",
        "//platform/extension/plugin:interfaces",
        "//platform/graph/onnx:schema",
        "//plugins/faker:draw",
        "//plugins/operator:records",
    ],
)

cc_module(
    name = "recipe_check",
    testonly = True,
    srcs = ["recipe_check.cc"],
    hdrs = ["recipe_check.h"],
    deps = [
        ":graphs",
        "//platform/graph/onnx:schema",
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

cc_unit_test(
    name = "recipe_test",
    data = [
        "contrib_recipes.cc",
        "motif_recipes.cc",
        "operator_recipes.cc",
        "//docs:recipes.md",
    ],
    deps = [
        ":graphs",
        ":recipe_check",
    ],
)
