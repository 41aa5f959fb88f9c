load("@named_otherwise//tools/build:defs.bzl", "assay_api_stubs", "assay_cc_test", "assay_matrix_test", "assay_plugin")
load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")

# Each public rule and target.
assay_cc_test(name = "fusion_test")

assay_plugin(
    name = "relu.so",
    srcs = ["relu_backend.cc"],
)

assay_matrix_test(
    name = "relu_test",
    backends = ["relu"],
    cases = ["vector.onnxtxt"],
    plugins = [":relu.so"],
)

assay_plugin(
    name = "plain.so",
    srcs = ["plain_backend.c"],
    copts = ["-Werror"],
)

cc_library(
    name = "answer",
    srcs = ["answer.c"],
    linkstatic = True,
)

assay_api_stubs(
    name = "answer_stub",
    deps = [":answer"],
)

assay_cc_test(
    name = "stubs_test",
    srcs = [
        "answer_test.cc",
        "device_stub_test.cc",
    ],
    deps = [
        ":answer_stub",
        "@named_otherwise//backends/ascend/stub",
    ],
)

cc_test(
    name = "dense_layer",
    srcs = ["dense_layer.c"],
    deps = ["@named_otherwise//backends/ascend/simulator"],
)

# Its own releases of the libraries that Assay uses, which are the system's.
cc_library(
    name = "messages",
    srcs = ["onnx/onnx-ml.pb.cc"],
    hdrs = ["onnx/onnx-ml.pb.h"],
    linkstatic = True,
)

assay_plugin(
    name = "reader.so",
    srcs = ["reader_plugin.cc"],
    linkopts = ["-lprotobuf"],
    deps = [":messages"],
)

assay_matrix_test(
    name = "reader_test",
    args = ["--filter=test_identity__*"],
    backends = ["reader"],
    cases = ["onnx:node"],
    plugins = [":reader.so"],
)

[
    assay_cc_test(
        name = kind + "_protobuf_test",
        srcs = ["own_libraries_test.cc"],
        # At their most intrusive, the program's symbols are on offer to every library.
        linkopts = [
            protobuf,
            "-lgflags",
            "-lglog",
            "-ltbb",
            "-lz",
            "THEIR_LLVM",
            "-rdynamic",
        ],
        plugins = [":relu.so"],
        deps = [":messages"],
    )
    for kind, protobuf in [
        ("shared", "-lprotobuf"),
        ("static", "-l:libprotobuf.a"),
    ]
]

cc_library(
    name = "gtest",
    srcs = [
        "gtest/googlemock/src/gmock-all.cc",
        "gtest/googletest/src/gtest-all.cc",
    ],
    includes = [
        "gtest/googlemock",
        "gtest/googlemock/include",
        "gtest/googletest",
        "gtest/googletest/include",
    ],
    textual_hdrs = glob([
        "gtest/*/include/**",
        "gtest/*/src/*",
    ]),
    visibility = ["//visibility:public"],
)
