load("//tools/build:defs.bzl", "assay_matrix_test")

# Your own backend on your own models, at each size and seed of the suite.
assay_matrix_test(
    name = "relu_test",
    size = "small",
    cases = glob(["models/**"]),
    plugins = ["//examples/plugin:relu.so"],
    shard_count = 2,
    suite = "relu.toml",
)

# A part of ONNX's suite, on a backend with a known bug.
assay_matrix_test(
    name = "resize_test",
    size = "small",
    args = ["--filter=test_resize_downsample*"],
    backends = ["onnxruntime"],
    cases = ["onnx:node"],
    expect = ["resize_bugs.toml"],
    opt = [0],
)
