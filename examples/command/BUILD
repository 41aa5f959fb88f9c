load("@rules_cc//cc:defs.bzl", "cc_binary")

package(default_visibility = ["//:outside_platform"])

exports_files(["numpy_backend.py"])

cc_binary(
    name = "relu",
    srcs = ["relu.c"],
    copts = [
        "-std=c11",
        "-Wall",
        "-Wextra",
    ],
)
