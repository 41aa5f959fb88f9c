load("//tools/build:cc.bzl", "cc_module", "cc_unit_test")

package(default_visibility = ["//platform:graph_users"])

# Reading and writing ONNX's files. Its sources are joined, since ONNX's headers are slow to parse.
cc_module(
    name = "model",
    srcs = [
        "export.cc",
        "import.cc",
        "model.cc",
        "model_file.cc",
        "model_outline.cc",
        "nesting.cc",
        "protobuf_text.cc",
        "shared_weights.cc",
        "tensor_proto.cc",
        "text_form.cc",
        "value_io.cc",
    ],
    hdrs = [
        "model.h",
        "model_file.h",
        "model_outline.h",
        "protobuf_text.h",
        "shared_weights.h",
        "value_io.h",
    ],
    implementation_deps = [
        ":model_headers",
        ":proto_headers",
        "//platform/base:limits",
        "//platform/graph/ir:literal",
        "@assay_deps//:absl_status",
    ],
    joined = True,
    deps = [
        "//platform/base:error",
        "//platform/base:files",
        "//platform/base:text",
        "//platform/graph/ir:graph",
        "//platform/graph/ir:value",
    ],
)

cc_module(
    name = "model_headers",
    hdrs = [
        "nesting.h",
        "text_form.h",
    ],
    visibility = ["//visibility:private"],
)

# Keeps protobuf's headers and defines away from everything outside this folder.
cc_module(
    name = "proto_headers",
    hdrs = [
        "proto.h",
        "schema_registry.h",
    ],
    visibility = ["//visibility:private"],
    deps = ["@assay_deps//:onnx"],
)

# What ONNX's library knows about operators, and its checks of a graph.
cc_module(
    name = "schema",
    srcs = [
        "full_check.cc",
        "inference.cc",
        "newer_onnx.cc",
        "node_features.cc",
        "operators.cc",
        "randomness.cc",
        "schema.cc",
        "shape_rules.cc",
        "signature.cc",
        "strict_inference.cc",
    ],
    hdrs = [
        "full_check.h",
        "inference.h",
        "newer_onnx.h",
        "node_features.h",
        "operators.h",
        "randomness.h",
        "schema.h",
        "shape_rules.h",
        "signature.h",
        "strict_inference.h",
    ],
    implementation_deps = [
        ":own_bodies",
        ":proto_headers",
        "//platform/graph/contrib",
    ],
    joined = True,
    deps = [
        ":model",
        ":rounded_size",
        "//platform/base:error",
        "//platform/base:text",
        "//platform/graph/host",
        "//platform/graph/ir:graph",
        "//platform/graph/ir:value",
    ],
)

cc_module(
    name = "own_bodies",
    srcs = [
        "attention_body.cc",
        "body_writer.cc",
        "own_bodies.cc",
    ],
    hdrs = [
        "body_writer.h",
        "own_bodies.h",
    ],
    joined = True,
    visibility = ["//visibility:private"],
    deps = [
        "//platform/base:text",
        "//platform/graph/ir:writer",
    ],
)

cc_module(
    name = "rounded_size",
    srcs = ["rounded_size.cc"],
    hdrs = ["rounded_size.h"],
    deps = [
        "//platform/base:error",
        "//platform/graph/ir:graph",
    ],
)

cc_unit_test(
    name = "model_test",
    deps = [
        ":model",
        "//platform/base:expect_error",
        "//platform/graph/ir:writer",
    ],
)

cc_unit_test(
    name = "full_check_test",
    deps = [
        ":schema",
        "//platform/base:error",
        "//platform/base:text",
    ],
)

cc_unit_test(
    name = "schema_test",
    deps = [
        ":model",
        ":schema",
        "//platform/base:expect_error",
    ],
)
