load("//tools/build:cc.bzl", "cc_module", "cc_unit_test")

package(default_visibility = ["//:internal"])

cc_module(
    name = "matrix",
    srcs = [
        "axes.cc",
        "case_layout.cc",
        "case_source.cc",
        "cell.cc",
        "filter.cc",
        "matrix.cc",
        "model_forms.cc",
        "selector.cc",
        "user_files.cc",
    ],
    hdrs = [
        "axes.h",
        "case_layout.h",
        "case_source.h",
        "cell.h",
        "filter.h",
        "matrix.h",
        "model_forms.h",
        "selector.h",
        "user_files.h",
    ],
    implementation_deps = [
        "//platform/base:files",
        "//platform/base:random",
        "//platform/base:subprocess",
        "//platform/base:text",
        "//platform/ir:value",
        "@assay_deps//:onnx_test_data",
    ],
    joined = True,
    deps = [
        "//platform/base:error",
        "//platform/base:options",
    ],
)

cc_module(
    name = "npy",
    srcs = [
        "npy.cc",
        "zip.cc",
    ],
    hdrs = [
        "npy.h",
        "zip.h",
    ],
    implementation_deps = [
        "//platform/base:text",
        "@assay_deps//:zlib",
    ],
    joined = True,
    deps = ["//platform/ir:value"],
)

cc_module(
    name = "raw_tensor",
    srcs = [
        "raw_tensor.cc",
        "safetensors.cc",
    ],
    hdrs = [
        "raw_tensor.h",
        "safetensors.h",
    ],
    implementation_deps = [
        "//platform/base:limits",
        "@assay_deps//:json",
    ],
    joined = True,
    deps = ["//platform/ir:value"],
)

cc_module(
    name = "case_data",
    srcs = [
        "case_data.cc",
        "case_files.cc",
        "data_recognizer.cc",
        "data_set_reader.cc",
        "file_contents.cc",
        "folder_files.cc",
        "folder_loader.cc",
        "subfolder_survey.cc",
    ],
    hdrs = [
        "case_data.h",
        "case_files.h",
        "data_recognizer.h",
        "data_set_reader.h",
        "file_contents.h",
        "folder_files.h",
        "folder_loader.h",
        "subfolder_survey.h",
    ],
    implementation_deps = [
        ":npy",
        ":raw_tensor",
        "//platform/base:files",
        "//platform/base:limits",
        "//platform/base:random",
        "//platform/base:text",
        "//platform/onnx:protobuf_text",
        "//platform/onnx:schema",
        "//platform/onnx:value_io",
        "@assay_deps//:json",
    ],
    joined = True,
    deps = [
        ":matrix",
        "//platform/onnx:model_file",
        "//platform/plugin:interfaces",
    ],
)

cc_module(
    name = "test_files",
    testonly = True,
    srcs = ["test_files.cc"],
    hdrs = ["test_files.h"],
    implementation_deps = ["@assay_deps//:zlib"],
    deps = ["//platform/base:error"],
)

cc_unit_test(
    name = "matrix_test",
    srcs = [
        "cases_test.cc",
        "data_forms_test.cc",
        "external_data_test.cc",
        "matrix_test.cc",
        "npy_test.cc",
    ],
    deps = [
        ":case_data",
        ":matrix",
        ":npy",
        ":raw_tensor",
        ":test_files",
        "//platform/base:expect_error",
        "//platform/base:files",
        "//platform/base:random",
        "//platform/onnx:value_io",
    ],
)
