load("//tools/build:cc.bzl", "TEST_COPTS", "cc_module", "cc_plugin", "cc_unit_test")
load("//tools/build:defs.bzl", "assay_cc_test")

package(default_visibility = ["//visibility:private"])

cc_module(
    name = "loop",
    srcs = glob(
        ["loop/*.cc"],
        exclude = ["loop/*_test.cc"],
    ),
    hdrs = glob(["loop/*.h"]),
    joined = True,
    deps = [
        "//platform/base:error",
        "//platform/graph/ir:value",
    ],
)

cc_module(
    name = "transform",
    srcs = glob(
        ["transform/*.cc"],
        exclude = ["transform/*_test.cc"],
    ),
    hdrs = glob(["transform/*.h"]),
    joined = True,
    deps = [":loop"],
)

cc_module(
    name = "codegen",
    srcs = glob(["codegen/*.cc"]),
    hdrs = glob(["codegen/*.h"]),
    joined = True,
    deps = [
        ":loop",
        "//platform/base:error",
        "//platform/base:files",
        "//platform/base:text",
        "//platform/graph/host",
        "@assay_deps//:llvm",
    ],
)

cc_module(
    name = "lower",
    srcs = glob(
        ["lower/*.cc"],
        exclude = ["lower/*_test.cc"],
    ),
    hdrs = glob(["lower/*.h"]),
    joined = True,
    deps = [
        ":loop",
        "//platform/base:error",
        "//platform/base:text",
        "//platform/graph/ir:graph",
        "//platform/graph/ir:value",
        "//platform/graph/onnx:rounded_size",
    ],
)

cc_module(
    name = "runtime",
    srcs = glob(["runtime/*.cc"]),
    hdrs = glob(["runtime/*.h"]),
    joined = True,
    deps = [
        ":codegen",
        ":loop",
        ":lower",
        ":transform",
        "//platform/base:error",
        "//platform/base:files",
        "//platform/base:text",
        "//platform/graph/host",
        "//platform/graph/ir:graph",
        "//platform/graph/ir:value",
        "//platform/graph/onnx:schema",
        "@assay_deps//:tbb",
    ],
)

cc_plugin(
    name = "assay_backend_llvm_cpu.so",
    srcs = ["backend.cc"],
    visibility = ["//:outside_platform"],
    deps = [
        ":runtime",
        "//platform/extension/plugin",
        "//platform/graph/ir:writer",
        "//platform/graph/onnx:schema",
        "//plugins/pass:standard_passes",
    ],
)

assay_cc_test(
    name = "backend_test",
    size = "medium",
    srcs = [
        "backend_test.cc",
        "lower/lowerings_test.cc",
        "transform/schedules_test.cc",
        "transform/transforms_test.cc",
    ],
    copts = TEST_COPTS,
    deps = [
        ":testing",
        "//platform/base:files",
        "//platform/base:random",
        "//platform/base:text",
        "//platform/graph/ir:writer",
    ],
)

cc_module(
    name = "testing",
    testonly = True,
    srcs = ["testing.cc"],
    hdrs = ["testing.h"],
    deps = [
        "//:kit",
        "//platform/base:expect_error",
        "//platform/base:files",
    ],
)

cc_unit_test(
    name = "loop_test",
    srcs = ["loop/loop_test.cc"],
    deps = [
        ":loop",
        "//platform/base:random",
    ],
)
