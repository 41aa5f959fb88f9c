load("//tools/build:cc.bzl", "cc_module", "cc_unit_test")

package(default_visibility = ["//platform:workflows_users"])

# These searches know nothing of workers.
cc_module(
    name = "search",
    srcs = [
        "blame.cc",
        "candidate.cc",
        "reduce.cc",
        "shrink.cc",
    ],
    hdrs = [
        "blame.h",
        "candidate.h",
        "reduce.h",
    ],
    joined = True,
    visibility = ["//visibility:private"],
    deps = [
        "//platform/base:minimize",
        "//platform/graph/ir:graph",
        "//platform/graph/ir:value",
    ],
)

cc_module(
    name = "triage",
    srcs = [
        "causes.cc",
        "folder.cc",
        "large_model.cc",
        "rounding_check.cc",
        "same_bug_checker.cc",
        "summary.cc",
        "test_source.cc",
        "triage.cc",
        "triage_cells.cc",
        "triage_state.cc",
    ],
    hdrs = [
        "causes.h",
        "folder.h",
        "large_model.h",
        "rounding_check.h",
        "same_bug_checker.h",
        "summary.h",
        "test_source.h",
        "triage.h",
        "triage_cells.h",
        "triage_state.h",
    ],
    implementation_deps = [
        ":search",
        "//platform/base:files",
        "//platform/base:json",
        "//platform/base:random",
        "//platform/base:stopwatch",
        "//platform/base:text",
        "//platform/base/process:interrupt",
        "//platform/engine/steps:cell_runner",
        "//platform/engine/steps:reproducer",
        "//platform/graph/ir:literal",
        "//platform/graph/onnx:schema",
        "//platform/graph/onnx:shared_weights",
        "//platform/results/cause",
    ],
    joined = True,
    deps = [
        "//platform/cases:case_data",
        "//platform/engine",
        "//platform/results/folder:findings",
        "//platform/results/folder:locked_folder",
        "//platform/workflows/request",
    ],
)

cc_unit_test(
    name = "search_test",
    deps = [":search"],
)
