load("//tools/build:cc.bzl", "cc_module", "cc_unit_test")

package(default_visibility = ["//platform:results_users"])

cc_module(
    name = "locked_folder",
    srcs = [
        "campaign_files.cc",
        "earlier_work.cc",
        "findings.cc",
        "folder_entries.cc",
        "locked_folder.cc",
        "ulp_table.cc",
    ],
    hdrs = [
        "campaign_files.h",
        "earlier_work.h",
        "findings.h",
        "folder_entries.h",
        "locked_folder.h",
        "ulp_table.h",
    ],
    implementation_deps = [
        "//platform/base:content_hash",
        "//platform/base:json",
        "//platform/base:text",
        "//platform/engine/steps:catalog",
        "//platform/results/cause",
        "//platform/results/formats",
    ],
    joined = True,
    deps = [
        "//platform/base:files",
        "//platform/base/folder:written_files",
        "//platform/matrix:result",
        "//platform/matrix/suite:known_findings",
        "//platform/results/formats:entry_names",
    ],
)

cc_module(
    name = "output_folder",
    srcs = [
        "junit.cc",
        "output_folder.cc",
    ],
    hdrs = [
        "junit.h",
        "output_folder.h",
    ],
    implementation_deps = ["//platform/base:text"],
    joined = True,
    deps = [
        ":locked_folder",
        "//platform/base:stopwatch",
        "//platform/results/formats",
        "//platform/results/html:report",
    ],
)

cc_module(
    name = "merge_and_diff",
    srcs = [
        "diff.cc",
        "merge.cc",
        "shard_extras.cc",
    ],
    hdrs = [
        "diff.h",
        "merge.h",
        "shard_extras.h",
    ],
    implementation_deps = [
        ":locked_folder",
        "//platform/base:text",
        "//platform/engine/code:used_code",
        "//platform/matrix/suite",
    ],
    joined = True,
    deps = [
        ":output_folder",
        "//platform/results/accuracy",
    ],
)

cc_module(
    name = "diff_page",
    srcs = ["diff_page.cc"],
    hdrs = ["diff_page.h"],
    implementation_deps = ["//platform/results/html:page_file"],
    deps = [":merge_and_diff"],
)

cc_unit_test(
    name = "output_folder_test",
    deps = [
        ":merge_and_diff",
        ":output_folder",
        "//platform/base:expect_error",
        "//platform/base:text",
    ],
)
