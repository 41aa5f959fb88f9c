load("//tools/build:defs.bzl", "assay_plugin")

package(default_visibility = ["//:outside_platform"])

exports_files(["plain_backend.c"])

assay_plugin(
    name = "relu.so",
    srcs = ["relu_backend.cc"],
)

assay_plugin(
    name = "toy.so",
    srcs = ["toy_backend.cc"],
)

assay_plugin(
    name = "plain.so",
    srcs = ["plain_backend.c"],
    copts = [
        "-std=c11",
        "-pedantic",
    ],
)
