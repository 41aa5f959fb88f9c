load("//tools/build:cc.bzl", "cc_module", "cc_unit_test")

package(default_visibility = ["//platform:matrix_users"])

cc_module(
    name = "toml_file",
    srcs = ["toml_file.cc"],
    hdrs = ["toml_file.h"],
    implementation_deps = [
        "//platform/base:limits",
        "//platform/base:text",
        "//platform/matrix",
        "@assay_deps//:toml",
    ],
    visibility = ["//visibility:private"],
    deps = ["//platform/base:error"],
)

cc_module(
    name = "suite",
    srcs = [
        "expectations.cc",
        "failure_limits.cc",
        "stable_text.cc",
        "suite.cc",
    ],
    hdrs = [
        "expectations.h",
        "failure_limits.h",
        "stable_text.h",
        "suite.h",
    ],
    implementation_deps = [
        "//platform/base:random",
        "//platform/base:text",
        "//platform/graph/ir:value",
    ],
    joined = True,
    deps = [
        ":toml_file",
        "//platform/matrix",
        "//platform/matrix:result",
    ],
)

cc_module(
    name = "known_findings",
    srcs = ["known_findings.cc"],
    hdrs = ["known_findings.h"],
    implementation_deps = [
        ":toml_file",
        "//platform/base:random",
        "//platform/base:text",
    ],
    deps = [
        "//platform/graph/onnx:node_features",
        "//platform/matrix:result",
    ],
)

cc_unit_test(
    name = "suite_test",
    deps = [
        ":suite",
        "//platform/base:expect_error",
        "//platform/base:files",
    ],
)

cc_unit_test(
    name = "known_findings_test",
    deps = [":known_findings"],
)
