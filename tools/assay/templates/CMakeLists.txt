cmake_minimum_required(VERSION 3.20)
project(my_name_plugin LANGUAGES CXX)

find_package(Assay REQUIRED my_hint)
enable_testing()

assay_plugin(my_name_plugin plugin.cc)
assay_cc_test(plugin_test plugin_test.cc PLUGINS my_name_plugin)
assay_matrix_test(matrix_test CASES model.onnxtxt PLUGINS my_name_plugin ARGS my_flag)
