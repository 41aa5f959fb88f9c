load("//tools/build:cc.bzl", "cc_module", "cc_unit_test")

package(default_visibility = ["//platform:base_users"])

cc_module(
    name = "interrupt",
    srcs = ["interrupt.cc"],
    hdrs = ["interrupt.h"],
)

[
    cc_module(
        name = name,
        srcs = ["heap_poison.cc"],
        hdrs = ["heap_poison.h"],
        # Otherwise the compiler turns malloc and memset into calls of each other.
        copts = ["-fno-builtin"] + copts,
        hot = True,
    )
    for name, copts in [
        ("heap_poison", []),
        # A `command` program may have neither the C++ library nor a sanitizer's.
        (
            "heap_poison_for_preload",
            [
                "-fno-exceptions",
                "-fno-sanitize=all",
            ],
        ),
    ]
]

cc_unit_test(
    name = "heap_poison_test",
    deps = [":heap_poison"],
)

cc_module(
    name = "backtrace",
    srcs = ["backtrace.cc"],
    hdrs = ["backtrace.h"],
    implementation_deps = [
        "//platform/base:subprocess",
        "//platform/base:text",
        "@assay_deps//:symbolize",
    ],
)

cc_module(
    name = "test_variables",
    hdrs = ["test_variables.h"],
)

cc_module(
    name = "test_launcher",
    testonly = True,
    srcs = ["test_launcher.cc"],
    deps = [":test_variables"],
    alwayslink = True,
)

cc_module(
    name = "runner_notes",
    srcs = ["runner_notes.cc"],
    hdrs = ["runner_notes.h"],
    implementation_deps = [
        ":backtrace",
        ":test_variables",
        "//platform/base:files",
        "//platform/base:json",
    ],
)

cc_module(
    name = "death_message",
    srcs = ["death_message.cc"],
    hdrs = ["death_message.h"],
    implementation_deps = ["//platform/base:files"],
)
