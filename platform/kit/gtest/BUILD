load("//tools/build:cc.bzl", "cc_module")

package(default_visibility = ["//platform:kit_users"])

cc_module(
    name = "execution",
    testonly = True,
    srcs = [
        "cell.cc",
        "environment.cc",
        "execution.cc",
        "failed_case.cc",
        "frames.cc",
        "heap_perturbation.cc",
        "judging.cc",
        "known_failure.cc",
        "matrix.cc",
        "modes.cc",
        "run_pass.cc",
        "saved_case.cc",
        "test_engine.cc",
        "test_host.cc",
        "test_in_progress.cc",
    ],
    hdrs = [
        "cell.h",
        "environment.h",
        "execution.h",
        "failed_case.h",
        "frames.h",
        "heap_perturbation.h",
        "judging.h",
        "known_failure.h",
        "matrix.h",
        "modes.h",
        "run_pass.h",
        "saved_case.h",
        "test_device.h",
        "test_engine.h",
        "test_host.h",
        "test_in_progress.h",
    ],
    implementation_deps = [
        "//platform/base:known_leaks",
        "//platform/base:random",
        "//platform/base:subprocess",
        "//platform/base/process:runner_notes",
        "//platform/engine",
        "//platform/engine/code:used_code",
        "//platform/engine/inputs:input_search",
        "//platform/engine/steps:cell_runner",
        "//platform/engine/steps:reproducer",
        "//platform/extension/plugin",
        "//platform/graph/onnx:schema",
    ],
    joined = True,
    local_defines = ['ASSAY_RUNFILES_FOLDER=\\"%s\\"' % (repository_name().lstrip("@") or "assay")],
    deps = [
        "//platform/base:text",
        "//platform/graph/dsl",
        "//platform/graph/host:binding",
        "//platform/graph/onnx:model",
        "//platform/graph/pass",
        "@assay_deps//:gtest",
    ],
)

cc_module(
    name = "logging",
    srcs = ["logging.cc"],
    hdrs = ["logging.h"],
    implementation_deps = [
        "//platform/base/process:runner_notes",
        "@assay_deps//:glog",
    ],
)

cc_module(
    name = "main",
    testonly = True,
    srcs = ["main.cc"],
    visibility = ["//visibility:public"],
    deps = [
        ":logging",
        "@assay_deps//:gtest",
    ],
)

cc_module(
    name = "make_matcher",
    testonly = True,
    hdrs = ["make_matcher.h"],
    deps = ["@assay_deps//:gtest"],
)
