# buildifier: disable=native-sh-test
sh_test(
    name = "formats_test",
    size = "small",
    srcs = ["@assay_deps//:python"],
    args = ["$(rootpath formats_test.py)"],
    data = glob(["1/**"]) + [
        "formats_test.py",
        "//docs:formats.md",
        "//tools/assay",
    ],
)
