load("//tools/build:cc.bzl", "cc_module")

package(default_visibility = ["//platform:workflows_users"])

cc_module(
    name = "fuzz",
    srcs = [
        "campaign.cc",
        "fuzzer.cc",
        "known.cc",
        "refusals.cc",
        "ulps.cc",
    ],
    hdrs = [
        "campaign.h",
        "fuzzer.h",
        "known.h",
        "refusals.h",
        "ulps.h",
    ],
    implementation_deps = [
        "//platform/base:minimize",
        "//platform/base:random",
        "//platform/base/process:interrupt",
        "//platform/cases:case_data",
        "//platform/engine/steps:reproducer",
        "//platform/workflows/triage",
    ],
    joined = True,
    deps = [
        "//platform/results/cause:error_text",
        "//platform/results/folder:locked_folder",
        "//platform/workflows/request",
    ],
)
