load("//tools/build:cc.bzl", "cc_module")

package(default_visibility = ["//platform:kit_users"])

cc_module(
    name = "matrix",
    testonly = True,
    srcs = [
        "environment.cc",
        "matrix.cc",
        "modes.cc",
        "test_host.cc",
    ],
    hdrs = [
        "environment.h",
        "matrix.h",
        "modes.h",
        "test_host.h",
    ],
    implementation_deps = [
        "//platform/base:random",
        "//platform/base:subprocess",
        "//platform/base:text",
        "//platform/extension/plugin",
        "//platform/extension/plugin:registry",
        "//platform/graph/onnx:schema",
    ],
    joined = True,
    deps = [
        "//platform/graph/host:binding",
        "@assay_deps//:gtest",
    ],
)

cc_module(
    name = "execution",
    testonly = True,
    srcs = [
        "execution.cc",
        "frames.cc",
        "heap_perturbation.cc",
        "run_pass.cc",
        "test_device.cc",
    ],
    hdrs = [
        "execution.h",
        "frames.h",
        "heap_perturbation.h",
        "run_pass.h",
        "test_device.h",
    ],
    implementation_deps = [
        "//platform/base:text",
        "//platform/engine/inputs:input_search",
        "//platform/extension/plugin:registry",
        "//platform/extension/plugin:rounded_runs",
        "//platform/graph/host:binding",
        "//platform/graph/onnx:inference",
    ],
    joined = True,
    deps = [
        ":matrix",
        "//platform/base:options",
        "//platform/extension/device:lease",
        "//platform/graph/dsl",
        "//platform/graph/pass",
    ],
)

cc_module(
    name = "saved_case",
    testonly = True,
    srcs = ["saved_case.cc"],
    hdrs = ["saved_case.h"],
    implementation_deps = ["//platform/cases:case_data"],
    deps = [":execution"],
)

cc_module(
    name = "logging",
    srcs = ["logging.cc"],
    hdrs = ["logging.h"],
    implementation_deps = ["@assay_deps//:glog"],
)

cc_module(
    name = "main",
    testonly = True,
    srcs = ["main.cc"],
    visibility = ["//visibility:public"],
    deps = [
        ":logging",
        "//platform/base:known_leaks",
        "@assay_deps//:gtest",
    ],
)

cc_module(
    name = "make_matcher",
    testonly = True,
    hdrs = ["make_matcher.h"],
    deps = ["@assay_deps//:gtest"],
)
