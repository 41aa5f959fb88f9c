load("//tools/build:cc.bzl", "cc_module", "cc_program", "plugin_folder")
load("//tools/build:other_workspace.bzl", "LINKED", "private_copy")

# Every run needs these.
BASIC_PLUGINS = [
    "//backends/reference:assay_backend_reference.so",
    "//plugins/checker:assay_checkers.so",
    "//plugins/faker:assay_fakers.so",
    "//plugins/stub:assay_stubs.so",
]

# The program looks for this folder beside itself.
plugin_folder(
    name = LINKED + "plugins",
    plugins = BASIC_PLUGINS + [
        "//backends/ascend:assay_backend_ascend.so",
        "//backends/ascend/stub:assay_stub_ascend.so",
        "//backends/command:assay_backend_command.py",
        "//backends/command:assay_backend_command.so",
        "//backends/command:assay_code_digest.py",
        "//backends/onnxruntime:assay_backend_onnxruntime.so",
        "//backends/llvm_cpu:assay_backend_llvm_cpu.so",
        "//plugins/pass:assay_passes.so",
    ],
    subfolders = {
        "//backends/ascend/simulator:install": "ascend_simulator/lib64",
        "//backends/command:command_preload.so": "command",
    },
    visibility = ["//:outside_platform"],
)

# The command `run`, and all that it shares with the others.
cc_module(
    name = "program",
    srcs = [
        "command_line.cc",
        "exit_status.cc",
        "program.cc",
        "run_command.cc",
        "shared_flags.cc",
    ],
    hdrs = [
        "command.h",
        "command_line.h",
        "exit_status.h",
        "program.h",
        "shared_flags.h",
    ],
    joined = True,
    deps = [
        "//platform/base:known_leaks",
        "//platform/base:subprocess",
        "//platform/base:version",
        "//platform/base/process:interrupt",
        "//platform/engine/workers:worker_main",
        "//platform/results/html:inspect",
        "//platform/results/html:report",
        "//platform/workflows/run",
        "@assay_deps//:gflags",
        "@assay_deps//:glog",
    ],
)

cc_module(
    name = "commands",
    srcs = glob(
        ["*_command.cc"],
        exclude = ["run_command.cc"],
    ),
    hdrs = ["merge_command.h"],
    joined = True,
    deps = [
        ":program",
        "//platform/results/accuracy",
        "//platform/results/folder:diff_page",
        "//platform/results/folder:locked_folder",
        "//platform/results/folder:merge_and_diff",
        "//platform/results/summary",
        "//platform/workflows/doctor",
        "//platform/workflows/fuzz",
        "//platform/workflows/show",
        "//platform/workflows/slurm",
        "//platform/workflows/triage",
        "//tools/assay/templates",
        "//tools/test_lint",
    ],
)

cc_module(
    name = "main",
    srcs = ["main.cc"],
    deps = [":commands"],
)

cc_module(
    name = "run_only_main",
    srcs = ["run_only_main.cc"],
    deps = [":program"],
)

cc_program(
    name = LINKED + "assay",
    data = [LINKED + "plugins"],
    visibility = ["//visibility:public"],
    deps = [":main"],
)

private_copy(
    name = "assay",
    is_program = True,
    visibility = ["//visibility:public"],
)

# A program with just `run` and one backend, which is quicker to build for a first try.
[
    (
        plugin_folder(
            name = name + "/plugins",
            plugins = BASIC_PLUGINS + [backend],
        ),
        cc_program(
            name = name + "/assay",
            data = [name + "/plugins"],
            visibility = ["//:outside_platform"],
            deps = [":run_only_main"],
        ),
        alias(
            name = name,
            actual = name + "/assay",
        ),
    )
    for name, backend in [
        ("with_llvm_cpu", "//backends/llvm_cpu:assay_backend_llvm_cpu.so"),
        ("with_onnxruntime", "//backends/onnxruntime:assay_backend_onnxruntime.so"),
    ]
]
