load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library")
load("//tools/build:cc.bzl", "TEST_COPTS", "cc_module", "cc_plugin", "cc_unit_test")

package(default_testonly = True)

# The header of ABI 1, which never changes.
cc_library(
    name = "v1",
    hdrs = ["v1/assay/plugin/abi.h"],
    strip_include_prefix = "v1",
    deps = ["@assay_deps//:dlpack"],
)

cc_plugin(
    name = "v1.so",
    srcs = ["v1_plugin.c"],
    copts = ["-std=c11"],
    deps = [":v1"],
)

genrule(
    name = "v1_layout",
    srcs = ["v1/assay/plugin/abi.h"],
    outs = ["v1_layout.inc"],
    cmd = "$(location list_layout.sh) $< > $@",
    tools = ["list_layout.sh"],
)

cc_module(
    name = "layout",
    testonly = True,
    srcs = ["layout.cc"],
    hdrs = [
        "v1/assay/plugin/abi.h",
        "v1_layout.inc",
    ],
    deps = ["//platform/extension/plugin:abi"],
)

cc_plugin(
    name = "rule_breaker.so",
    srcs = ["rule_breaker_plugin.cc"],
    copts = TEST_COPTS,
    deps = ["//platform/extension/plugin:abi"],
)

cc_binary(
    name = "rule_breaker_exports.so",
    srcs = ["rule_breaker_plugin.cc"],
    copts = TEST_COPTS,
    linkshared = True,
    deps = ["//platform/extension/plugin:abi"],
)

[cc_binary(
    name = name,
    srcs = ["unloadable.c"] + libraries,
    linkshared = True,
    local_defines = defines,
) for name, defines, libraries in [
    (
        "libhelper.so",
        ["HELPER"],
        [],
    ),
    (
        "mangled.so",
        ["MANGLED"],
        [],
    ),
    (
        "needs_library.so",
        [],
        [":libhelper.so"],
    ),
    (
        "needs_symbol.so",
        [],
        [],
    ),
]]

cc_unit_test(
    name = "abi_test",
    size = "medium",
    srcs = [
        "doctor_test.cc",
        "plugins_test.cc",
    ],
    data = [
        ":block_kernel.so",
        ":libhelper.so",
        ":mangled.so",
        ":needs_library.so",
        ":needs_symbol.so",
        ":rule_breaker.so",
        ":rule_breaker_exports.so",
        ":v1.so",
        "//examples/plugin:plain.so",
        "//examples/plugin:relu.so",
        "//tests/cli:faulty.so",
        "//tools/assay/templates:libraries",
    ],
    deps = [
        ":layout",
        "//tests:assay_process",
    ],
)

cc_plugin(
    name = "float_mode.so",
    srcs = ["float_mode_plugin.cc"],
    copts = TEST_COPTS,
    deps = ["//platform/extension/plugin:abi"],
)

cc_binary(
    name = "libflushing.so",
    srcs = ["flushing_library.cc"],
    linkopts = ["-Wl,-soname,libflushing.so"],
    linkshared = True,
)

[
    cc_plugin(
        name = name + ".so",
        srcs = ["float_mode_plugin.cc"],
        additional_linker_inputs = [":libflushing.so"],
        copts = TEST_COPTS,
        linkopts = [
            "-Wl,--push-state,--no-as-needed,$(location :libflushing.so),--pop-state",
            "-Wl,-rpath,$$ORIGIN",
        ],
        local_defines = ['BACKEND_NAME=\\"%s\\"' % name],
        deps = ["//platform/extension/plugin:abi"],
    )
    for name in ("first_sharer", "second_sharer")
]

cc_unit_test(
    name = "float_mode_test",
    size = "medium",
    data = [
        ":first_sharer.so",
        ":float_mode.so",
        ":libflushing.so",
        ":second_sharer.so",
    ],
    deps = [
        "//platform/cases:test_files",
        "//platform/extension/plugin:bridge",
        "//platform/extension/plugin:registry",
        "//tests:assay_process",
    ],
)

cc_plugin(
    name = "block_kernel.so",
    srcs = ["block_kernel_plugin.c"],
    copts = ["-std=c11"],
    visibility = ["//backends/ascend/tests/kernels:__pkg__"],
    deps = ["//platform/extension/plugin:abi"],
)
