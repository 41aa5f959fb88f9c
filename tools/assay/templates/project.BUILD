load("@assay//tools/build:defs.bzl", "assay_cc_test", "assay_matrix_test", "assay_plugin")

assay_plugin(
    name = "my_name_plugin.so",
    srcs = ["plugin.cc"],
)

assay_cc_test(
    name = "plugin_test",
    plugins = [":my_name_plugin.so"],
)

assay_matrix_test(
    name = "matrix_test",
    args = ["my_flag"],
    cases = ["model.onnxtxt"],
    plugins = [":my_name_plugin.so"],
)
