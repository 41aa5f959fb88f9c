load("//tools/build:cc.bzl", "cc_unit_test")

cc_unit_test(
    name = "suites_test",
    size = "large",
    data = ["//backends/onnxruntime:known_failures.toml"],
    shard_count = 2,
    deps = ["//tests:assay_process"],
)

cc_unit_test(
    name = "new_data_test",
    size = "large",
    data = ["//tools/assay:plugins"],
    deps = [
        "//platform/matrix:case_data",
        "//platform/plugin:registry",
        "//plugins/checker:values",
    ],
)
