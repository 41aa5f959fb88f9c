load("//tools/build:cc.bzl", "cc_unit_test")

cc_unit_test(
    name = "oracle_test",
    deps = [
        "//backends/reference:interpreter",
        "//backends/reference/bounds",
        "//platform/graph/contrib",
        "//platform/graph/onnx:schema",
        "//plugins/faker:random_inputs",
        "//plugins/faker/graphs",
    ],
)

cc_unit_test(
    name = "backends_test",
    size = "medium",
    data = glob(["faults/*"]) + ["//examples/models:decoder_4bit.onnxtxt"],
    deps = [
        "//platform/graph/contrib",
        "//tests:assay_process",
    ],
)
