package_group(
    name = "internal",
    packages = ["//..."],
)

exports_files([".clang-tidy"])
