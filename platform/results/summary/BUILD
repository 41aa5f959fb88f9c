load("//tools/build:cc.bzl", "cc_module", "cc_unit_test")

package(default_visibility = ["//platform:results_users"])

cc_module(
    name = "summary",
    srcs = [
        "accused.cc",
        "finding_list.cc",
        "markdown.cc",
        "run_summary.cc",
        "top_line.cc",
    ],
    hdrs = [
        "accused.h",
        "finding_list.h",
        "markdown.h",
        "run_summary.h",
        "top_line.h",
    ],
    implementation_deps = [
        "//platform/base:json",
        "//platform/base:text",
        "//platform/matrix/suite:known_findings",
        "//platform/results/cause",
        "//platform/results/formats:entry_names",
    ],
    joined = True,
    deps = ["//platform/results/formats"],
)

cc_unit_test(
    name = "summary_test",
    deps = [":summary"],
)
