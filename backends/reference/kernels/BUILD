load("//tools/build:cc.bzl", "cc_module", "cc_unit_test")

package(default_visibility = ["//backends/reference:__subpackages__"])

cc_module(
    name = "product",
    srcs = ["product.cc"],
    hdrs = ["product.h"],
    # Large models spend their time here, and -O2 does not vectorise loops of unknown length.
    copts = ["-O3"],
    hot = True,
    implementation_deps = ["@assay_deps//:tbb"],
)

cc_module(
    name = "regex",
    srcs = ["regex.cc"],
    hdrs = ["regex.h"],
    implementation_deps = [
        "//platform/base:error",
        "@assay_deps//:re2",
    ],
)

cc_module(
    name = "kernels",
    srcs = glob(
        ["*.cc"],
        exclude = [
            "*_test.cc",
            "product.cc",
            "regex.cc",
        ],
    ),
    hdrs = glob(
        ["*.h"],
        exclude = [
            "product.h",
            "regex.h",
        ],
    ),
    hot = True,
    implementation_deps = [
        "//backends/reference/ml",
        "//platform/base:limits",
    ],
    joined = True,
    deps = [
        ":product",
        ":regex",
        "//backends/reference:call",
        "//platform/base:random",
        "//platform/base:text",
        "//platform/graph/ir:value",
        "//platform/graph/onnx:rounded_size",
        "//platform/graph/onnx:schema",
    ],
)

[
    cc_unit_test(
        name = name,
        deps = [
            "//backends/reference:interpreter",
            "//backends/reference:testing",
            "//platform/base:expect_error",
        ],
    )
    for name in [
        "bad_data_test",
        "numbers_test",
        "operators_test",
    ]
]
