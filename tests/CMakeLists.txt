find_package(GTest CONFIG REQUIRED)

set(ONNXFOLD_TEST_FILES *.cc CACHE STRING "Globs over the files of the C++ tests to build")
file(GLOB_RECURSE test_sources CONFIGURE_DEPENDS support/*.cc ${ONNXFOLD_TEST_FILES})
list(FILTER test_sources EXCLUDE REGEX "/tests/fuzz/[^/]*$")
add_executable(onnxfold_tests ${test_sources})
target_link_libraries(onnxfold_tests PRIVATE onnxfold_verify GTest::gmock_main)
# Tests are not timed, and optimizing their macros takes longer than running them.
target_compile_options(onnxfold_tests PRIVATE -O0)
target_precompile_headers(onnxfold_tests PRIVATE ${ONNXFOLD_COMMON_HEADERS} <gmock/gmock.h> <gtest/gtest.h>)
add_test(NAME unit COMMAND onnxfold_tests --gtest_brief=1)

add_subdirectory(fuzz)
