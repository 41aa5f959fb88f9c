filegroup(
    name = "python",
    srcs = glob(["assay/*.py"]),
    visibility = [
        "//tests:__subpackages__",
        "//tools/bench:__pkg__",
    ],
)
