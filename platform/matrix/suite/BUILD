load("//tools/build:cc.bzl", "cc_module", "cc_unit_test")

package(default_visibility = ["//platform:matrix_users"])

cc_module(
    name = "suite",
    srcs = [
        "expectations.cc",
        "failure_limits.cc",
        "stable_text.cc",
        "suite.cc",
        "toml_file.cc",
    ],
    hdrs = [
        "expectations.h",
        "failure_limits.h",
        "stable_text.h",
        "suite.h",
        "toml_file.h",
    ],
    implementation_deps = [
        "//platform/base:limits",
        "//platform/base:random",
        "//platform/base:text",
        "//platform/graph/ir:value",
        "@assay_deps//:toml",
    ],
    joined = True,
    deps = [
        "//platform/base:error",
        "//platform/matrix",
        "//platform/matrix:result",
    ],
)

cc_module(
    name = "known_findings",
    srcs = ["known_findings.cc"],
    hdrs = ["known_findings.h"],
    implementation_deps = [
        ":suite",
        "//platform/base:random",
        "//platform/base:text",
    ],
    deps = [
        "//platform/graph/onnx:schema",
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
