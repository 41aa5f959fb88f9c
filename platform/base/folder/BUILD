load("//tools/build:cc.bzl", "cc_module", "cc_unit_test")

package(default_visibility = ["//platform:base_users"])

cc_module(
    name = "written_files",
    srcs = [
        "file_list.cc",
        "folder_writer.cc",
    ],
    hdrs = [
        "file_list.h",
        "folder_writer.h",
    ],
    implementation_deps = [
        "//platform/base:content_hash",
        "//platform/base:files",
        "//platform/base:text",
    ],
    joined = True,
)

cc_unit_test(
    name = "folder_writer_test",
    deps = [
        ":written_files",
        "//platform/base:files",
    ],
)
