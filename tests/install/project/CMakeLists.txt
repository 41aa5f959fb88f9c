# A user's project. check.sh adds examples/, and headers.cc with every public header.
cmake_minimum_required(VERSION 3.20)
project(theirs C CXX)

find_package(Assay 1.0 REQUIRED)
enable_testing()

# Each of the package's targets and functions.
assay_plugin(relu examples/plugin/relu_backend.cc)
assay_matrix_test(relu_test CASES examples/matrix/models SUITE examples/matrix/relu.toml PLUGINS relu)
assay_matrix_test(resize_test CASES onnx:node BACKENDS onnxruntime OPT 0
                  EXPECT examples/matrix/resize_bugs.toml ARGS --filter=test_resize_downsample*)

add_executable(dense_layer examples/ascend/dense_layer.c)
target_link_libraries(dense_layer PRIVATE Assay::ascend_simulator)
add_test(NAME dense_layer COMMAND dense_layer)

add_library(answer STATIC answer.c)
assay_api_stubs(answer_stub answer_stub.cc)
assay_cc_test(examples_test headers.cc answer_test.cc examples/tests/fusion_test.cc
              examples/tests/device_stub_test.cc examples/tests/stdio_stub_test.cc)
target_link_libraries(examples_test PRIVATE answer_stub answer Assay::ascend_stub)

# Its own releases of the libraries that Assay uses.
find_package(Protobuf REQUIRED)
find_library(STATIC_PROTOBUF libprotobuf.a REQUIRED)
execute_process(COMMAND llvm-config --link-static --includedir --libfiles core
                OUTPUT_VARIABLE llvm_libraries COMMAND_ERROR_IS_FATAL ANY)
separate_arguments(llvm_libraries UNIX_COMMAND "${llvm_libraries}")
list(POP_FRONT llvm_libraries llvm_headers)

add_library(messages OBJECT onnx/onnx-ml.proto)
protobuf_generate(TARGET messages)
set_target_properties(messages PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_include_directories(messages PUBLIC "${PROJECT_BINARY_DIR}")

assay_plugin(reader reader_plugin.cc)
target_link_libraries(reader PRIVATE messages protobuf::libprotobuf)
assay_matrix_test(reader_test CASES onnx:node BACKENDS reader PLUGINS reader
                  ARGS --filter=test_identity__*)

add_library(own_libraries OBJECT own_libraries_test.cc)
target_link_libraries(own_libraries PUBLIC messages Assay::kit glog gflags tbb)
target_include_directories(own_libraries SYSTEM PRIVATE ${llvm_headers})

foreach(kind shared static)
  assay_cc_test(${kind}_protobuf_test PLUGINS relu)
  target_link_libraries(${kind}_protobuf_test PRIVATE own_libraries messages ${llvm_libraries} z tinfo)
  # At their most intrusive, the program's symbols are on offer to every library.
  set_target_properties(${kind}_protobuf_test PROPERTIES ENABLE_EXPORTS ON)
endforeach()
target_link_libraries(shared_protobuf_test PRIVATE protobuf::libprotobuf)
target_link_libraries(static_protobuf_test PRIVATE "${STATIC_PROTOBUF}" z)
