filegroup(
    name = "findings",
    srcs = glob(["*/*.onnxtxt"]) + ["README.md"],
    visibility = ["//tests:__subpackages__"],
)
