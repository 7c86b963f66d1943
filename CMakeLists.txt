cmake_minimum_required(VERSION 3.25)
project(onnxfold VERSION 0.1.0 DESCRIPTION "An ONNX graph optimizer" LANGUAGES CXX)

option(ONNXFOLD_BUILD_TOOLS "Build the command" ${PROJECT_IS_TOP_LEVEL})
option(ONNXFOLD_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(ONNXFOLD_SANITIZE "Build with AddressSanitizer and UBSan" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT DEFINED CMAKE_CONFIGURATION_TYPES AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
# The same objects go into the libraries, the command and the Python module.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
include(cmake/CompileOptions.cmake)
include(cmake/Embed.cmake)

find_package(absl CONFIG REQUIRED)
find_package(Protobuf CONFIG REQUIRED)
find_package(ONNX CONFIG REQUIRED)
find_package(Eigen3 CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(RapidJSON CONFIG REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cc passes/*.cc)
onnxfold_embed(profiles BuiltInProfile ${PROJECT_SOURCE_DIR}/targets/*.json)
configure_file(src/target/built_in.cc.in built_in_profiles.cc @ONLY)
list(APPEND sources ${PROJECT_BINARY_DIR}/built_in_profiles.cc)
add_library(onnxfold ${sources})
add_library(onnxfold::onnxfold ALIAS onnxfold)
target_compile_features(onnxfold PUBLIC cxx_std_20)
target_include_directories(onnxfold PUBLIC include)
set_source_files_properties(src/api/onnxfold.cc
  PROPERTIES COMPILE_DEFINITIONS ONNXFOLD_VERSION="${PROJECT_VERSION}")
target_link_libraries(onnxfold
  PUBLIC ONNX::onnx ONNX::onnx_proto protobuf::libprotobuf absl::status absl::statusor
  PRIVATE onnxfold_internal Eigen3::Eigen nlohmann_json::nlohmann_json RapidJSON)

# The headers under src/ and passes/, for the project's own code.
add_library(onnxfold_internal INTERFACE)
target_include_directories(onnxfold_internal INTERFACE src ${PROJECT_SOURCE_DIR})
target_link_libraries(onnxfold_internal INTERFACE
  absl::flat_hash_map absl::flat_hash_set absl::hash absl::inlined_vector absl::str_format
  absl::strings)

# Parsing these is most of the time that a typical file takes to compile.
set(ONNXFOLD_COMMON_HEADERS ${ONNXFOLD_FIRST_HEADER}
  <algorithm> <deque> <filesystem> <functional> <map> <ranges> <variant>
  <absl/container/flat_hash_map.h> <absl/container/flat_hash_set.h>
  <absl/container/inlined_vector.h> <absl/status/statusor.h> <absl/strings/str_cat.h>
  <absl/strings/str_format.h> <onnxfold/rewrite/match.h> <onnxfold/rewrite/rule.h>)
set(CMAKE_PCH_PROLOGUE "") # It would make system headers of ours, and hide their warnings.
target_precompile_headers(onnxfold PRIVATE ${ONNXFOLD_COMMON_HEADERS})

if(ONNXFOLD_BUILD_TOOLS OR ONNXFOLD_BUILD_TESTS)
  add_subdirectory(tools)
endif()
if(ONNXFOLD_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
