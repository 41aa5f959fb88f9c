load("//tools/build:cc.bzl", "cc_module", "cc_plugin", "cc_unit_test")

package(default_visibility = ["//:internal"])

exports_files([
    "assay_backend_command.py",
    "assay_code_digest.py",
])

cc_module(
    name = "backend",
    srcs = [
        "backend.cc",
        "command_line.cc",
        "output_relay.cc",
        "process.cc",
        "program_digest.cc",
        "protocol.cc",
    ],
    hdrs = [
        "backend.h",
        "command_line.h",
        "output_relay.h",
        "process.h",
        "program_digest.h",
        "protocol.h",
    ],
    joined = True,
    deps = [
        "//platform/base:content_hash",
        "//platform/base:stopwatch",
        "//platform/base:subprocess",
        "//platform/base:text",
        "//platform/base:words",
        "//platform/plugin:converted_model",
        "//platform/plugin:interfaces",
    ],
)

cc_plugin(
    name = "assay_backend_command.so",
    srcs = ["plugin.cc"],
    deps = [
        ":backend",
        "//platform/plugin",
    ],
)

cc_unit_test(
    name = "backend_test",
    data = ["//examples/command:relu"],
    deps = [
        ":backend",
        "//platform/base:expect_error",
        "//platform/base:random",
    ],
)
