load("//tools/build:cc.bzl", "cc_plugin", "cc_program")

cc_plugin(
    name = "wrong_channel.so",
    testonly = True,
    srcs = ["wrong_channel.cc"],
    deps = [
        "//backends/onnxruntime:session",
        "//platform/extension/plugin",
    ],
)

cc_program(
    name = "model_timer",
    srcs = ["model_timer.cc"],
    deps = [
        "//platform/base:random",
        "//platform/base:stopwatch",
        "//platform/base:text",
        "//platform/cases:case_data",
        "//platform/extension/plugin:registry",
    ],
)

cc_program(
    name = "short_cells",
    testonly = True,
    srcs = ["short_cells.cc"],
    deps = [
        "//:kit",
        "//platform/kit/gtest:main",
    ],
)

# buildifier: disable=native-sh-binary
sh_binary(
    name = "bench",
    testonly = True,
    srcs = ["bench.sh"],
    data = glob([
        "**/*.py",
        "*.onnxtxt",
    ]) + [
        ":model_timer",
        ":short_cells",
        ":wrong_channel.so",
        "//examples/models:transformer_block.onnxtxt",
        "//python",
        "//tests/cli:nothing.so",
        "//tools/assay",
        "//tools/env:bench.txt",
        "//tools/env:planted.txt",
        "//tools/env:provision.sh",
    ],
)
