load("//tools/build:cc.bzl", "cc_module", "cc_unit_test")

package(default_visibility = ["//:internal"])

cc_module(
    name = "totals",
    srcs = ["totals.cc"],
    hdrs = ["totals.h"],
    deps = ["//platform/run:job"],
)

cc_module(
    name = "formats",
    srcs = [
        "folder_reader.cc",
        "formats.cc",
        "json_scanner.cc",
        "result_line.cc",
    ],
    hdrs = [
        "folder_reader.h",
        "formats.h",
        "json_scanner.h",
    ],
    implementation_deps = [
        "//platform/base:limits",
        "//platform/base:text",
        "//platform/base:version",
        "@assay_deps//:json",
    ],
    joined = True,
    deps = [
        ":totals",
        "//platform/base:files",
        "//platform/matrix",
        "//platform/run:catalog",
    ],
)

cc_module(
    name = "locked_folder",
    srcs = [
        "earlier_work.cc",
        "folder_entries.cc",
        "locked_folder.cc",
    ],
    hdrs = [
        "earlier_work.h",
        "folder_entries.h",
        "locked_folder.h",
    ],
    implementation_deps = [
        ":formats",
        "//platform/base:content_hash",
        "//platform/base:text",
        "//platform/html:report",
        "//platform/run:builds",
    ],
    joined = True,
    deps = [
        "//platform/base:files",
        "//platform/folder:written_files",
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
    implementation_deps = [
        "//platform/base:text",
        "//platform/base:xml",
    ],
    joined = True,
    deps = [
        ":formats",
        ":locked_folder",
        "//platform/base:stopwatch",
        "//platform/html:report",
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
        "//platform/base:text",
        "//platform/run:used_code",
        "//platform/suite",
    ],
    joined = True,
    deps = [":output_folder"],
)

cc_module(
    name = "terminal",
    srcs = ["terminal.cc"],
    hdrs = ["terminal.h"],
    implementation_deps = [
        "//platform/base:files",
        "//platform/base:text",
    ],
    deps = [
        ":output_folder",
        "//platform/base:stopwatch",
    ],
)

cc_unit_test(
    name = "output_folder_test",
    deps = [
        ":output_folder",
        "//platform/base:expect_error",
        "//platform/base:text",
    ],
)
