# Public: Assay's CMake package. share/doc/assay/docs/installing.md describes it.
# Names that start with an underscore are private.
if(CMAKE_VERSION VERSION_LESS 3.20)
  set(Assay_FOUND FALSE)
  set(Assay_NOT_FOUND_MESSAGE "Assay needs CMake 3.20 or later")
  return()
endif()
cmake_policy(VERSION 3.20)

# A process has one libstdc++, which must be the newer of ours and the compiler's.
function(_assay_link_libstdcxx target prefix)
  if(NOT CMAKE_CXX_COMPILER_LOADED)
    return()
  endif()
  execute_process(COMMAND "${CMAKE_CXX_COMPILER}" -print-file-name=libstdc++.so.6
                  OUTPUT_VARIABLE theirs OUTPUT_STRIP_TRAILING_WHITESPACE)
  file(REAL_PATH "${theirs}" theirs)
  string(REGEX MATCH "[0-9][0-9.]*$" theirs "${theirs}")
  string(REGEX MATCH "[0-9][0-9.]*$" ours "@LIBSTDCXX@")
  if(NOT theirs VERSION_GREATER_EQUAL ours)
    # As options, since CMake warns of a library that hides one of the system's.
    set(folder "${prefix}/lib/assay/libs")
    target_link_options(${target} INTERFACE "LINKER:-rpath,${folder}"
                        "LINKER:--push-state,--no-as-needed,${folder}/libstdc++.so.6,--pop-state")
  endif()
endfunction()

function(_assay_import_binaries prefix)
  add_executable(Assay::assay IMPORTED GLOBAL)
  set_target_properties(Assay::assay PROPERTIES IMPORTED_LOCATION "${prefix}/bin/assay")

  add_library(Assay::abi INTERFACE IMPORTED GLOBAL)
  target_include_directories(Assay::abi INTERFACE "${prefix}/include")

  add_library(Assay::plugin SHARED IMPORTED GLOBAL)
  set_target_properties(Assay::plugin PROPERTIES
    IMPORTED_LOCATION "${prefix}/lib/libassay.so.@VERSION@"
    IMPORTED_SONAME "libassay.so.@VERSION@")
  target_compile_features(Assay::plugin INTERFACE cxx_std_20)
  target_link_libraries(Assay::plugin INTERFACE Assay::abi)
  _assay_link_libstdcxx(Assay::plugin "${prefix}")

  add_library(Assay::ascend_simulator INTERFACE IMPORTED GLOBAL)
  file(GLOB libraries "${prefix}/lib/assay/plugins/ascend_simulator/lib64/*.so")
  target_include_directories(Assay::ascend_simulator INTERFACE "${prefix}/include/assay/cann")
  target_link_libraries(Assay::ascend_simulator INTERFACE Assay::abi ${libraries})
  _assay_link_libstdcxx(Assay::ascend_simulator "${prefix}")
endfunction()

# A library from the folders of share/assay/src that follow, compiled only if a target needs it.
function(_assay_add_sources name type prefix)
  list(TRANSFORM ARGN PREPEND "${prefix}/share/assay/src/")
  list(TRANSFORM ARGN APPEND "/*.cc")
  file(GLOB sources ${ARGN})
  add_library(${name} ${type} EXCLUDE_FROM_ALL ${sources})
  set_target_properties(${name} PROPERTIES POSITION_INDEPENDENT_CODE ON UNITY_BUILD OFF
                        CXX_CLANG_TIDY "" EXPORT_COMPILE_COMMANDS OFF)
  target_include_directories(${name} PRIVATE "${prefix}/share/assay/src/include")
  target_compile_definitions(${name} PRIVATE "ASSAY_PROGRAM=\"${prefix}/lib/assay/assay\"")
  # Its time is spent in the libraries, and it compiles several times faster this way.
  target_compile_options(${name} PRIVATE -O0 -U_FORTIFY_SOURCE -w)
  target_link_libraries(${name} PUBLIC Assay::plugin GTest::gmock GTest::gtest ${CMAKE_DL_LIBS})
endfunction()

# What is in `always` works from static initialisers, so a linker would leave it in an archive.
function(_assay_add_part part prefix)
  _assay_add_sources(_assay_${part} STATIC "${prefix}" ${part})
  _assay_add_sources(_assay_${part}_always OBJECT "${prefix}" ${part}/always)
  add_dependencies(_assay_${part} _assay_${part}_always)
  target_sources(_assay_${part} INTERFACE
    "$<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:$<TARGET_OBJECTS:_assay_${part}_always>>")
  add_library(Assay::${part} ALIAS _assay_${part})
endfunction()

function(_assay_add_targets)
  file(REAL_PATH "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/../../.." prefix)
  if(NOT TARGET Assay::abi)
    _assay_import_binaries("${prefix}")
  endif()
  if(TARGET Assay::kit OR NOT CMAKE_CXX_COMPILER_LOADED)
    return()
  endif()
  if(NOT TARGET GTest::gmock)
    find_package(GTest QUIET)
  endif()
  if(TARGET GTest::gmock)
    _assay_add_part(kit "${prefix}")
    _assay_add_part(ascend_stub "${prefix}")
    target_link_libraries(_assay_ascend_stub PUBLIC Assay::kit)
    _assay_add_sources(_assay_main OBJECT "${prefix}" main main/always launcher/always)
    # A test defines each function that it stubs, so the linker would see no use for their library.
    target_link_options(_assay_kit INTERFACE "LINKER:--no-as-needed")
  endif()
endfunction()

_assay_add_targets()
include("${CMAKE_CURRENT_LIST_DIR}/AssayFunctions.cmake")
