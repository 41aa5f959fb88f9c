load("//tools/build:cc.bzl", "TEST_COPTS", "cc_module", "cc_plugin")
load("//tools/build:defs.bzl", "assay_cc_test")

cc_module(
    name = "device_stub",
    srcs = [
        "device_stub.cc",
        "functions.cc",
    ],
    hdrs = ["device_stub.h"],
    # Hundreds of functions that only forward, which optimising would take seconds over.
    copts = TEST_COPTS,
    joined = True,
    deps = [
        "//backends/ascend/cann",
        "//backends/ascend/simulator:control_functions",
        "//plugins/stub:api",
    ],
    alwayslink = True,
)

cc_plugin(
    name = "assay_stub_ascend.so",
    srcs = ["plugin.cc"],
    copts = TEST_COPTS,
    visibility = ["//:outside_platform"],
    deps = [
        ":device_stub",
        "//platform/extension/plugin",
    ],
)

cc_module(
    name = "stub",
    testonly = True,
    srcs = ["scoped_ascend.cc"],
    hdrs = ["scoped_ascend.h"],
    implementation_deps = [
        "//backends/ascend/simulator:queue_kernel",
        "//platform/kit/gtest:execution",
    ],
    visibility = ["//visibility:public"],
    deps = [
        ":device_stub",
        "//platform/extension/device:runtime",
        "//plugins/stub:scoped_api",
    ],
)

assay_cc_test(
    name = "stub_test",
    size = "medium",
    srcs = [
        "backend_test.cc",
        "device_stub_test.cc",
        "poison_test.cc",
    ],
    copts = TEST_COPTS,
    deps = [
        ":stub",
        "//backends/ascend/simulator",
        "//tests/kit:rejection",
    ],
)
