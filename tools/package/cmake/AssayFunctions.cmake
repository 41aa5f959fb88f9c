# Public: the counterparts of the Bazel rules.

function(_assay_require_kit)
  if(NOT TARGET Assay::kit)
    message(FATAL_ERROR "Assay's kit needs the language CXX, and GoogleTest with GoogleMock. "
                        "Install them, or define GTest::gmock before find_package(Assay).")
  endif()
endfunction()

# Gives a test the plugins that follow, each a target or a path that ends in .so. A flag would take
# a comma in the build folder's path for a separator.
function(_assay_give_plugins test)
  set(files "")
  foreach(plugin IN LISTS ARGN)
    if(plugin MATCHES "\\.so$")
      cmake_path(ABSOLUTE_PATH plugin)
      list(APPEND files "${plugin}")
    else()
      list(APPEND files "$<TARGET_FILE:${plugin}>")
    endif()
  endforeach()
  list(JOIN files ":" files)
  set_property(TEST ${test} APPEND PROPERTY ENVIRONMENT "ASSAY_PLUGIN_PATH=${files}")
endfunction()

# assay_plugin(NAME SOURCE...) makes NAME.so, which exports only the entry point.
function(assay_plugin name)
  add_library(${name} MODULE ${ARGN})
  set_target_properties(${name} PROPERTIES PREFIX "")
  list(FILTER ARGN EXCLUDE REGEX "\\.[ch]$")
  if(ARGN)
    target_link_libraries(${name} PRIVATE Assay::plugin)
  else()
    target_link_libraries(${name} PRIVATE Assay::abi)
  endif()
  # With an RPATH and no RUNPATH, it finds libassay through the program once either has moved.
  target_link_options(${name} PRIVATE "LINKER:-z,defs,--disable-new-dtags"
                      "LINKER:--version-script=${CMAKE_CURRENT_FUNCTION_LIST_DIR}/exports.lds")
endfunction()

# assay_cc_test(NAME SOURCE... [PLUGINS plugin...] [ARGS argument...]) is a test program with the kit
# and its main(). Under CTest, its tests are cells of `assay run`, whose flags it takes as ARGS that
# start with --assay-.
function(assay_cc_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "PLUGINS;ARGS")
  _assay_require_kit()
  add_executable(${name} ${arg_UNPARSED_ARGUMENTS})
  target_compile_options(${name} PRIVATE -Wno-missing-field-initializers)
  target_link_libraries(${name} PRIVATE _assay_main Assay::kit)
  add_test(NAME ${name} COMMAND ${name} "--assay-out=${CMAKE_CURRENT_BINARY_DIR}/${name}.out" ${arg_ARGS}
           WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
  set_property(TEST ${name} APPEND PROPERTY ENVIRONMENT "ASSAY_TEST_RUNNER=$<TARGET_FILE:Assay::assay>")
  if(arg_PLUGINS)
    _assay_give_plugins(${name} ${arg_PLUGINS})
    list(FILTER arg_PLUGINS EXCLUDE REGEX "\\.so$")
    foreach(plugin IN LISTS arg_PLUGINS)
      add_dependencies(${name} ${plugin})
    endforeach()
  endif()
endfunction()

# assay_api_stubs(NAME SOURCE...) holds lines of ASSAY_STUB and ASSAY_STUB_STATIC, for tests
# to link. It has the linker send the calls to each function of ASSAY_STUB_STATIC through its stub.
function(assay_api_stubs name)
  _assay_require_kit()
  add_library(${name} OBJECT ${ARGN})
  target_link_libraries(${name} PUBLIC Assay::kit)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  foreach(source IN LISTS ARGN)
    file(READ "${source}" text)
    string(REGEX REPLACE "[ \t\r\n]" "" text "${text}")
    string(REGEX MATCHALL "ASSAY_STUB_STATIC\\([A-Za-z0-9_]+" wraps "${text}")
    list(TRANSFORM wraps REPLACE ".*\\(" "LINKER:--wrap=")
    target_link_options(${name} INTERFACE ${wraps})
  endforeach()
endfunction()

# assay_matrix_test(NAME [CASES case...] [SUITE file] [BACKENDS name...] [OPT level...]
#                   [EXPECT file...] [PLUGINS plugin...] [ARGS flag...]) is `assay run` as a test.
function(assay_matrix_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" SUITE "CASES;BACKENDS;OPT;EXPECT;PLUGINS;ARGS")
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "assay_matrix_test(${name}): no keyword takes '${arg_UNPARSED_ARGUMENTS}'")
  endif()
  if(NOT DEFINED arg_CASES AND NOT DEFINED arg_SUITE)
    message(FATAL_ERROR "assay_matrix_test(${name}) needs CASES or a SUITE")
  endif()
  set(flags "--out=${CMAKE_CURRENT_BINARY_DIR}/${name}.out")
  if(DEFINED arg_EXPECT)
    string(REPLACE "," "\\," arg_EXPECT "${arg_EXPECT}")
  endif()
  foreach(keyword BACKENDS OPT EXPECT)
    if(DEFINED arg_${keyword})
      string(TOLOWER ${keyword} flag)
      list(JOIN arg_${keyword} "," values)
      list(APPEND flags "--${flag}=${values}")
    endif()
  endforeach()
  add_test(NAME ${name} COMMAND Assay::assay run ${arg_CASES} ${arg_SUITE} ${flags} ${arg_ARGS}
           WORKING_DIRECTORY "${CMAKE_CURRENT_SOURCE_DIR}")
  if(DEFINED arg_PLUGINS)
    _assay_give_plugins(${name} ${arg_PLUGINS})
  endif()
endfunction()
