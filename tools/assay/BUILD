load("//tools/build:cc.bzl", "cc_module", "cc_program", "plugin_folder")

# The program looks for this folder beside itself.
plugin_folder(
    name = "plugins",
    plugins = [
        "//backends/ascend:assay_backend_ascend.so",
        "//backends/ascend/stub:assay_stub_ascend.so",
        "//backends/command:assay_backend_command.py",
        "//backends/command:assay_backend_command.so",
        "//backends/command:assay_code_digest.py",
        "//backends/onnxruntime:assay_backend_onnxruntime.so",
        "//backends/llvm_cpu:assay_backend_llvm_cpu.so",
        "//backends/reference:assay_backend_reference.so",
        "//plugins/checker:assay_checkers.so",
        "//plugins/faker:assay_fakers.so",
        "//plugins/pass:assay_passes.so",
        "//plugins/stub:assay_stubs.so",
    ],
    subfolders = {
        "//backends/ascend/simulator:install": "ascend_simulator/lib64",
        "//backends/command:command_preload.so": "command",
    },
    visibility = ["//:outside_platform"],
)

# The command line, and the commands that choose and run cells.
cc_module(
    name = "running",
    srcs = [
        "bazel_protocol.cc",
        "command_line.cc",
        "earlier_run.cc",
        "exit_status.cc",
        "list_command.cc",
        "recorder.cc",
        "run_command.cc",
        "selection.cc",
        "settings.cc",
        "triage_command.cc",
    ],
    hdrs = [
        "bazel_protocol.h",
        "command.h",
        "command_line.h",
        "earlier_run.h",
        "exit_status.h",
        "recorder.h",
        "selection.h",
        "settings.h",
        "triage_command.h",
    ],
    joined = True,
    deps = [
        "//platform/base:random",
        "//platform/base:stopwatch",
        "//platform/base:subprocess",
        "//platform/base:text",
        "//platform/base/process:interrupt",
        "//platform/cases:case_data",
        "//platform/engine/steps:builds",
        "//platform/engine/workers:scheduler",
        "//platform/matrix",
        "//platform/matrix/suite",
        "//platform/results:terminal",
        "//platform/results/folder:output_folder",
        "//platform/results/html:report",
        "//platform/workflows/triage",
        "@assay_deps//:gflags",
        "@assay_deps//:tbb",
    ],
)

cc_module(
    name = "commands",
    srcs = [
        "diff_command.cc",
        "doctor_command.cc",
        "fuzz_command.cc",
        "lint_command.cc",
        "merge_command.cc",
        "new_command.cc",
        "plugins_command.cc",
        "show_command.cc",
        "submit_command.cc",
    ],
    hdrs = ["merge_command.h"],
    joined = True,
    deps = [
        ":running",
        "//platform/results/folder:merge_and_diff",
        "//platform/workflows/doctor",
        "//platform/workflows/fuzz",
        "//platform/workflows/show",
        "//platform/workflows/slurm",
        "//tools/assay/templates",
        "//tools/test_lint",
    ],
)

cc_program(
    name = "assay",
    srcs = ["main.cc"],
    data = [":plugins"],
    visibility = ["//visibility:public"],
    deps = [
        ":commands",
        "//platform/base:known_leaks",
        "//platform/base:version",
        "//platform/engine/workers:worker_main",
        "//platform/results/html:inspect",
        "//platform/results/html:report",
        "@assay_deps//:glog",
    ],
)
