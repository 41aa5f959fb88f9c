load("//tools/build:cc.bzl", "cc_module", "cc_unit_test")

package(default_visibility = ["//platform:workflows_users"])

# These searches know nothing of workers.
cc_module(
    name = "search",
    srcs = [
        "blame.cc",
        "candidate.cc",
        "loop_bodies.cc",
        "needs.cc",
        "reduce.cc",
        "shrink.cc",
    ],
    hdrs = [
        "blame.h",
        "candidate.h",
        "needs.h",
        "reduce.h",
    ],
    implementation_deps = ["//platform/graph/dsl:values"],
    joined = True,
    visibility = ["//visibility:private"],
    deps = [
        "//platform/base:minimize",
        "//platform/graph/ir:graph",
        "//platform/graph/ir:value",
        "//platform/graph/onnx:schema",
    ],
)

cc_module(
    name = "triage",
    srcs = [
        "arithmetic_cause.cc",
        "causes.cc",
        "folder.cc",
        "large_model.cc",
        "output_form.cc",
        "recognition.cc",
        "repro_script.cc",
        "rounding_check.cc",
        "same_bug_checker.cc",
        "stored_finding.cc",
        "summary.cc",
        "test_source.cc",
        "triage.cc",
        "triage_cells.cc",
        "triage_state.cc",
    ],
    hdrs = [
        "arithmetic_cause.h",
        "causes.h",
        "folder.h",
        "large_model.h",
        "output_form.h",
        "recognition.h",
        "repro_script.h",
        "rounding_check.h",
        "same_bug_checker.h",
        "stored_finding.h",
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
        "//platform/graph/ir:writer",
        "//platform/graph/onnx:model",
        "//platform/graph/onnx:schema",
        "//platform/results/cause",
        "//platform/results/cause:error_text",
    ],
    joined = True,
    deps = [
        "//platform/cases:case_data",
        "//platform/engine",
        "//platform/matrix/suite:known_findings",
        "//platform/results/folder:locked_folder",
        "//platform/results/summary",
        "//platform/workflows/request",
    ],
)

cc_unit_test(
    name = "search_test",
    deps = [":search"],
)
