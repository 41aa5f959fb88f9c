exports_files(glob(["**/*.md"]))

filegroup(
    name = "docs",
    srcs = glob(["**/*.md"]),
    visibility = ["//tests/docs:__pkg__"],
)
