load("//tools/build:defs.bzl", "assay_plugin")

assay_plugin(
    name = "relu.so",
    srcs = ["relu_backend.cc"],
    visibility = ["//:internal"],
)
