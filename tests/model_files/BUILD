# buildifier: disable=native-sh-test
sh_test(
    name = "model_files_test",
    size = "medium",
    srcs = ["@assay_deps//:python"],
    args = ["$(rootpath model_files_test.py)"],
    data = [
        "model_files_test.py",
        "//tools/assay",
    ],
)
