load("//tools/build:cc.bzl", "cc_module", "cc_plugin", "cc_program", "cc_unit_test")

package(default_visibility = ["//:outside_platform"])

exports_files([
    "assay_backend_command.py",
    "assay_code_digest.py",
])

cc_module(
    name = "backend",
    srcs = [
        "backend.cc",
        "code_log.cc",
        "command_line.cc",
        "output_relay.cc",
        "pass.cc",
        "process.cc",
        "program_digest.cc",
        "protocol.cc",
    ],
    hdrs = [
        "backend.h",
        "code_log.h",
        "command_line.h",
        "output_relay.h",
        "pass.h",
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
        "//platform/extension/plugin:converted_model",
        "//platform/extension/plugin:interfaces",
        "//platform/graph/onnx:schema",
        "//platform/graph/pass",
    ],
)

cc_plugin(
    name = "assay_backend_command.so",
    srcs = ["plugin.cc"],
    deps = [
        ":backend",
        "//platform/extension/plugin",
    ],
)

cc_program(
    name = "command_preload.so",
    srcs = ["preload.cc"],
    copts = [
        "-fno-exceptions",
        "-fno-sanitize=all",
    ],
    # Neither our C++ library nor a sanitizer's may come into the compiler's process.
    linkopts = [
        "-Wl,--as-needed,-z,defs",
        "-nodefaultlibs",
        "-lc",
    ],
    linkshared = True,
    deps = ["//platform/base/process:heap_poison_for_preload"],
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
