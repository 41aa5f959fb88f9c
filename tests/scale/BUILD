load("//tools/build:cc.bzl", "cc_unit_test")

cc_unit_test(
    name = "limits_test",
    size = "medium",
    deps = [
        "//platform/graph/onnx:model",
        "//tests:assay_process",
    ],
)
