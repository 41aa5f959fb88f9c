load("//tools/build:cc.bzl", "cc_module", "cc_unit_test")

package(default_visibility = ["//platform:cases_users"])

cc_module(
    name = "case_source",
    srcs = [
        "case_layout.cc",
        "case_source.cc",
        "model_forms.cc",
        "user_files.cc",
    ],
    hdrs = [
        "case_facts.h",
        "case_layout.h",
        "case_source.h",
        "model_forms.h",
        "test_list.h",
        "user_files.h",
    ],
    implementation_deps = [
        "//platform/base:files",
        "//platform/base:subprocess",
        "//platform/base:text",
        "@assay_deps//:onnx_test_data",
    ],
    joined = True,
    deps = ["//platform/base:error"],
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
    deps = ["//platform/graph/ir:value"],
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
        "//platform/base:json",
        "//platform/base:limits",
    ],
    joined = True,
    deps = ["//platform/graph/ir:value"],
)

cc_module(
    name = "fed_input",
    hdrs = ["fed_input.h"],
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
        "//platform/base:content_hash",
        "//platform/base:files",
        "//platform/base:json",
        "//platform/base:random",
        "//platform/base:text",
        "//platform/graph/onnx:schema",
    ],
    joined = True,
    deps = [
        ":case_source",
        ":fed_input",
        "//platform/extension/plugin:interfaces",
        "//platform/graph/onnx:model",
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
    name = "cases_test",
    srcs = [
        "cases_test.cc",
        "data_forms_test.cc",
        "external_data_test.cc",
        "npy_test.cc",
    ],
    deps = [
        ":case_data",
        ":npy",
        ":raw_tensor",
        ":test_files",
        "//platform/base:expect_error",
        "//platform/base:files",
        "//platform/base:random",
        "//platform/graph/onnx:model",
    ],
)
