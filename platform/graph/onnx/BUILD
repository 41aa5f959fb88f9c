load("//tools/build:cc.bzl", "cc_module", "cc_unit_test")

package(default_visibility = ["//platform:graph_users"])

cc_module(
    name = "model",
    srcs = [
        "export.cc",
        "import.cc",
        "model.cc",
        "nesting.cc",
        "tensor_proto.cc",
        "text_form.cc",
    ],
    hdrs = ["model.h"],
    implementation_deps = [
        ":model_headers",
        ":proto_headers",
        "//platform/base:limits",
        "//platform/graph/ir:literal",
    ],
    joined = True,
    deps = [
        "//platform/base:error",
        "//platform/base:text",
        "//platform/graph/ir:graph",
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

cc_module(
    name = "model_file",
    srcs = ["model_file.cc"],
    hdrs = ["model_file.h"],
    implementation_deps = [
        ":proto_headers",
        ":shared_weights",
        "//platform/base:files",
        "//platform/base:text",
    ],
    deps = [":model"],
)

cc_module(
    name = "model_outline",
    srcs = ["model_outline.cc"],
    hdrs = ["model_outline.h"],
    implementation_deps = [
        ":proto_headers",
        ":shared_weights",
    ],
    deps = [":model"],
)

cc_module(
    name = "shared_weights",
    srcs = ["shared_weights.cc"],
    hdrs = ["shared_weights.h"],
    deps = [
        ":model",
        "//platform/base:files",
    ],
)

cc_module(
    name = "protobuf_text",
    srcs = ["protobuf_text.cc"],
    hdrs = ["protobuf_text.h"],
    implementation_deps = [
        ":proto_headers",
        "//platform/base:limits",
        "//platform/base:text",
        "@assay_deps//:absl_status",
    ],
    deps = [":model"],
)

cc_module(
    name = "value_io",
    srcs = ["value_io.cc"],
    hdrs = ["value_io.h"],
    implementation_deps = [":proto_headers"],
    deps = [
        ":model",
        "//platform/graph/ir:value",
    ],
)

cc_module(
    name = "schema",
    srcs = ["schema.cc"],
    hdrs = ["schema.h"],
    implementation_deps = [
        ":newer_onnx",
        ":own_bodies",
        ":proto_headers",
        "//platform/graph/contrib",
    ],
    deps = [
        ":model",
        "//platform/graph/ir:graph",
    ],
)

cc_module(
    name = "newer_onnx",
    srcs = ["newer_onnx.cc"],
    hdrs = ["newer_onnx.h"],
    implementation_deps = [":proto_headers"],
    deps = [
        "//platform/base:error",
        "//platform/graph/ir:graph",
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

cc_module(
    name = "shape_rules",
    srcs = ["shape_rules.cc"],
    hdrs = ["shape_rules.h"],
    visibility = ["//visibility:private"],
    deps = [
        ":rounded_size",
        "//platform/base:error",
        "//platform/base:text",
        "//platform/graph/ir:graph",
    ],
)

cc_module(
    name = "inference",
    srcs = ["inference.cc"],
    hdrs = ["inference.h"],
    implementation_deps = [
        ":newer_onnx",
        ":proto_headers",
        ":shape_rules",
        "//platform/graph/contrib",
    ],
    deps = [
        ":schema",
        "//platform/graph/host",
        "//platform/graph/ir:graph",
    ],
)

cc_module(
    name = "full_check",
    srcs = [
        "full_check.cc",
        "signature.cc",
        "strict_inference.cc",
    ],
    hdrs = [
        "full_check.h",
        "signature.h",
        "strict_inference.h",
    ],
    implementation_deps = [
        ":model_file",
        ":proto_headers",
        "//platform/graph/contrib",
    ],
    joined = True,
    deps = [
        ":model",
        ":schema",
    ],
)

cc_module(
    name = "node_features",
    srcs = ["node_features.cc"],
    hdrs = ["node_features.h"],
    implementation_deps = [
        ":full_check",
        ":inference",
        ":operators",
        ":schema",
        "//platform/base:text",
    ],
    deps = [
        "//platform/graph/ir:graph",
        "//platform/graph/ir:value",
    ],
)

cc_module(
    name = "randomness",
    srcs = ["randomness.cc"],
    hdrs = ["randomness.h"],
    deps = [
        ":inference",
        "//platform/graph/ir:graph",
    ],
)

cc_unit_test(
    name = "model_test",
    deps = [
        ":model",
        ":value_io",
        "//platform/base:expect_error",
        "//platform/graph/ir:writer",
    ],
)

cc_unit_test(
    name = "full_check_test",
    deps = [
        ":full_check",
        "//platform/base:error",
        "//platform/base:text",
    ],
)

cc_unit_test(
    name = "schema_test",
    deps = [
        ":inference",
        ":model",
        ":randomness",
        ":schema",
        "//platform/base:expect_error",
    ],
)

cc_module(
    name = "operators",
    srcs = ["operators.cc"],
    hdrs = ["operators.h"],
    implementation_deps = [
        ":proto_headers",
        "//platform/graph/contrib",
    ],
    deps = [":schema"],
)
