filegroup(
    name = "scratch",
    testonly = True,
    srcs = glob([
        "*.py",
        "samples/**",
    ]),
    data = [
        "//:CONTRIBUTING.md",
        "//:README.md",
        "//backends/onnxruntime:known_failures.toml",
        "//docs",
        "//examples/ascend/channel_norm:channel_norm.so",
        "//examples/ascend/channel_norm:mistakes.so",
        "//examples/ascend/channel_norm:model.onnxtxt",
        "//examples/ascend/channel_norm:overlapping_blocks.onnxtxt",
        "//examples/command:numpy_backend.py",
        "//examples/command:relu",
        "//examples/findings",
        "//examples/models:decoder_4bit.onnxtxt",
        "//examples/models:transformer_block.onnxtxt",
        "//examples/plugin:plain.so",
        "//examples/plugin:relu.so",
        "//examples/plugin:toy.so",
        "//python",
        "//tests/cases",
        "//tools/assay",
        "//tools/assay/templates:backend.so",
    ],
)

[
    # buildifier: disable=native-sh-test
    sh_test(
        name = name,
        size = size,
        srcs = ["@assay_deps//:python"],
        args = [package_name() + "/" + command],
        data = [":scratch"],
        tags = ["manual"] if size == "large" else [],
    )
    for name, size, command in [
        ("checks_test", "small", "checks_test.py"),
        ("cli_page_test", "small", "cli_page.py"),
        ("commands_test", "medium", "commands.py"),
        ("slow_commands_test", "large", "commands.py --slow"),
    ]
]
