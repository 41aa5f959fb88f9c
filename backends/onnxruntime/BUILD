load("//tools/build:cc.bzl", "cc_module", "cc_plugin", "cc_unit_test")

exports_files(["known_failures.toml"])

cc_module(
    name = "session",
    srcs = [
        "errors.cc",
        "optimizers.cc",
        "release.cc",
        "session.cc",
        "values.cc",
    ],
    hdrs = [
        "errors.h",
        "optimizers.h",
        "release.h",
        "session.h",
        "values.h",
    ],
    joined = True,
    visibility = ["//tools/bench:__pkg__"],
    deps = [
        "//platform/base:files",
        "//platform/base:text",
        "//platform/extension/plugin:interfaces",
        "@assay_deps//:onnxruntime",
    ],
)

cc_plugin(
    name = "assay_backend_onnxruntime.so",
    srcs = ["plugin.cc"],
    visibility = ["//:outside_platform"],
    deps = [
        ":session",
        "//platform/extension/plugin",
        "//platform/extension/plugin:converted_model",
    ],
)

cc_unit_test(
    name = "errors_test",
    deps = [
        ":session",
    ],
)
