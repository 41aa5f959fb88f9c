load("//tools/build:cc.bzl", "cc_unit_test")

cc_unit_test(
    name = "limits_test",
    size = "medium",
    deps = [
        "//platform/graph/onnx:value_io",
        "//tests:assay_process",
    ],
)
