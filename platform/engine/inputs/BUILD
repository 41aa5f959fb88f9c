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
        "//platform/graph/onnx:schema",
    ],
    joined = True,
    deps = [
        "//platform/graph/host",
        "//platform/graph/ir:graph",
        "//platform/graph/ir:value",
    ],
)

cc_module(
    name = "input_recipes",
    srcs = [
        "decoding_steps.cc",
        "resizing.cc",
        "set_inputs.cc",
        "size_sweep.cc",
        "stored_character.cc",
    ],
    hdrs = [
        "decoding_steps.h",
        "input_recipe.h",
        "resizing.h",
        "set_inputs.h",
        "size_sweep.h",
        "stored_character.h",
    ],
    implementation_deps = ["//platform/base:text"],
    joined = True,
    deps = [
        "//platform/base:random",
        "//platform/cases:fed_input",
        "//platform/engine/options:job",
        "//platform/graph/ir:graph",
        "//platform/graph/ir:value",
    ],
)
