load("//tools/build:cc.bzl", "cc_module")

package(default_visibility = ["//platform:engine_users"])

cc_module(
    name = "job",
    srcs = [
        "cell_spec.cc",
        "failure.cc",
        "input_setting.cc",
        "sequence_setting.cc",
        "settings.cc",
    ],
    hdrs = [
        "cell_spec.h",
        "failure.h",
        "input_setting.h",
        "job.h",
        "sequence_setting.h",
        "settings.h",
    ],
    implementation_deps = [
        "//platform/base:files",
        "//platform/base:random",
        "//platform/base:text",
        "//platform/base/folder:written_files",
        "//platform/extension/plugin:registry",
    ],
    joined = True,
    deps = [
        "//platform/graph/ir:value",
        "//platform/matrix:result",
    ],
)
